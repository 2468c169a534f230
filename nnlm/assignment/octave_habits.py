"""The NumPy form of what a student wrote in Octave's."""

import re

import numpy as np

_NOT_IN_NUMPY = {
    "repmat": "NumPy needs no `repmat`: a column is added to every column by itself.",
    "size": "Octave's `size(A, 1)` is `A.shape[0]` in NumPy.",
}
_POWER = "Octave's `A ^ b` is `A ** b` in NumPy, and `e ^ A` is `np.exp(A)`."
_SYNTAX = {
    r"[\w)\]]\.?'": "Octave's `A'` is `A.T` in NumPy.",
    r"\.[*/]": "Octave's `.*` and `./` are `*` and `/` in NumPy, and its `*` is `@`.",
    r"\^": _POWER,
}


def numpy_form(error: BaseException, code: str = "") -> str:
    """Advice if `code`, the line that raised `error`, looks like Octave; otherwise nothing."""
    if isinstance(error, SyntaxError):
        line = re.sub(r"""#.*|"[^"]*"|(?<![\w)\].])[rfb]?'[^']*'""", "", error.text or "")
        return " ".join(advice for sign, advice in _SYNTAX.items() if re.search(sign, line))
    code = code.partition("#")[0]
    if isinstance(error, NameError) and error.name:
        if error.name in _NOT_IN_NUMPY:
            return _NOT_IN_NUMPY[error.name]
        if error.name in np.__all__ and re.search(rf"\b{error.name} *[(^]", code):
            return _POWER if error.name == "e" else f"In NumPy, write `np.{error.name}`."
    if isinstance(error, TypeError) and re.search(r"bitwise_xor|for \^", str(error)):
        return _POWER
    if isinstance(error, np.exceptions.AxisError) and "sum" in code:
        return "NumPy counts axes from 0: `sum(A, 2)` is `A.sum(axis=1, keepdims=True)`."
    is_elementwise = "*" in code and not re.search(r"@|dot|matmul|einsum", code)
    if isinstance(error, ValueError) and "broadcast" in str(error) and is_elementwise:
        return "In NumPy `A * B` multiplies element by element. The matrix product is `A @ B`."
    return ""
