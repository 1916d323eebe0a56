"""A strategy that cuts, truncates and litters real files."""

from hypothesis import strategies as st


@st.composite
def damaged(draw, originals):
    content = draw(st.sampled_from(originals))
    content = content if isinstance(content, bytes) else content.encode()
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(content)))
        junk = draw(st.sampled_from([b"", b"\t", b"\n", b'"', b",", b"#", b"\xff", b"\x00", b"1e999", b"-", b" "]))
        content = content[:start] + junk + content[start + draw(st.sampled_from([0, 1, 5, 30, 1000])) :]
    return content
