"""Split what users write as a list."""


def split_outside_brackets(text: str, separator: str = ",") -> list[str]:
    """Split 'cut(age, 60),sex' in two. Brackets that do not pair up are ordinary text."""
    parts, depth = [""], 0
    for character in text:
        depth += (character == "(") - (character == ")")
        if depth < 0:
            break
        if character == separator and not depth:
            parts.append("")
        else:
            parts[-1] += character
    return text.split(separator) if depth else parts
