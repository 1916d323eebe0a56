"""A numba type for one number of each of many starts, held in vector registers.

The compiler vectorises plain loops too, but stores every intermediate result. LLVM splits these vectors to fit any
processor, and since no operations are fused or reordered, every processor rounds alike.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 32
_INDEX, _MASK = ir.IntType(32), ir.IntType(WIDTH)


class _Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"Lanes({dtype})")


@register_model(_Lanes)
class _Vector(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), WIDTH))


def _address(context: Any, builder: Any, kind: Any, array: Any, row: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    first = builder.gep(data, [builder.mul(row, row.type(WIDTH))])
    return builder.bitcast(first, context.get_value_type(_Lanes(kind.dtype)).as_pointer())


@intrinsic
def load(typing: Any, array: Any, row: Any) -> Any:
    """Read a row of a contiguous array that is ``WIDTH`` wide."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, *args), align=4)

    return _Lanes(array.dtype)(array, types.intp), emit


@intrinsic
def store(typing: Any, array: Any, row: Any, lanes: Any) -> Any:
    """Write such a row."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, *args[:2]), align=4)

    return types.void(array, types.intp, _Lanes(array.dtype)), emit


@intrinsic
def spread(typing: Any, number: Any) -> Any:
    """Put one number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _as_lanes(context, builder, args[0], number, signature.return_type)

    return _Lanes(number)(number), emit


def _as_lanes(context: Any, builder: Any, value: Any, kind: Any, lanes: _Lanes) -> Any:
    if isinstance(kind, _Lanes):
        return value
    blank = context.get_value_type(lanes)(ir.Undefined)
    first = builder.insert_element(blank, context.cast(builder, value, kind, lanes.dtype), _INDEX(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(_INDEX, WIDTH)(None))


def _define(function: Any, instruction: Callable[..., Any], result: Any = None) -> Any:
    """Let a function take two lanes, or lanes and a number, which is first given their precision."""

    def among(*kinds: Any) -> Any:
        return next((kind for kind in kinds if isinstance(kind, _Lanes)), None)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        given = zip(args, signature.args, strict=True)
        return instruction(builder, *(_as_lanes(context, builder, *one, among(*signature.args)) for one in given))

    type_callable(function)(lambda _: lambda a, b: among(a, b) and (result or among(a, b)))
    for kinds in ((_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes)):
        lower_builtin(function, *kinds)(emit)
    return function


def lower(a: Any, b: Any) -> Any:
    """Give the lower of two numbers in each lane; ``b`` where either is NaN."""


def higher(a: Any, b: Any) -> Any:
    """Give the higher likewise."""


def below(a: Any, b: Any) -> Any:
    """Give a mask, a number with a bit for each lane, of the lanes where ``a`` is below ``b``."""


def _real_or_whole(real: Callable[..., Any], whole: Callable[..., Any]) -> Callable[..., Any]:
    return lambda builder, a, b: (whole if isinstance(a.type.element, ir.IntType) else real)(builder, a, b)


_define(operator.add, _real_or_whole(ir.IRBuilder.fadd, ir.IRBuilder.add))
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
_define(operator.and_, ir.IRBuilder.and_)
_define(operator.xor, ir.IRBuilder.xor)
_define(operator.lshift, ir.IRBuilder.shl)
_define(operator.rshift, ir.IRBuilder.lshr)
_define(lower, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
_define(higher, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
_define(below, lambda builder, a, b: builder.bitcast(builder.fcmp_ordered("<", a, b), _MASK), types.uint32)


@intrinsic
def chosen(typing: Any, mask: Any, a: Any, b: Any) -> Any:
    """Give ``a`` in the lanes of a mask, and elsewhere ``b``, which may be a number."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(args[0], ir.VectorType(ir.IntType(1), WIDTH))
        return builder.select(bits, args[1], _as_lanes(context, builder, args[2], b, a))

    return a(types.uint32, a, b), emit


@intrinsic
def root(typing: Any, lanes: Any) -> Any:
    """Give square roots."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        name, kind = f"llvm.sqrt.v{WIDTH}f{lanes.dtype.bitwidth}", args[0].type
        return builder.call(get_or_insert_function(builder.module, ir.FunctionType(kind, [kind]), name), args)

    return lanes(lanes), emit


def _conversion(instruction: Callable[..., Any], dtype: Any) -> Any:
    @intrinsic
    def convert(typing: Any, lanes: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return instruction(builder, args[0], context.get_value_type(_Lanes(dtype)))

        return _Lanes(dtype)(lanes), emit

    return convert


signed_as_single = _conversion(ir.IRBuilder.sitofp, types.float32)
bits_as_single = _conversion(ir.IRBuilder.bitcast, types.float32)
bits_of = _conversion(ir.IRBuilder.bitcast, types.uint32)


@intrinsic
def widened(typing: Any, singles: Any, array: Any) -> Any:
    """Give lanes of single precision the precision of an array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.fpext(args[0], context.get_value_type(signature.return_type))

    return _Lanes(array.dtype)(singles, array), emit


def aligned(shape: tuple[int, ...], precision: type[np.number]) -> np.ndarray:
    """Give ones that start on a cache line; a vector that straddles two is slow to store and load again."""
    size = int(np.prod(shape))
    room = np.ones(size + 16, precision)
    return room[-room.ctypes.data % 64 // room.itemsize :][:size].reshape(shape)
