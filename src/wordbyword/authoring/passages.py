"""Find what there is to translate in Markdown and in Python, and put translations in its place.

Nothing is marked for translation, so an author writes English as if there were no other edition.
Each function is given `translate(text, context)`. To list the passages, give one that takes notes.
"""

import ast
import io
import json
import re
import tokenize
from collections.abc import Callable, Iterator

from wordbyword.authoring.cells import statements
from wordbyword.teaching.edition import PLACEHOLDER

Translate = Callable[[str, str], str]
PROSE, STRING, COMMENT = "", "string", "comment"  # a passage's context

_NOT_PROSE = re.compile(r"(?s)\$\$.*?\$\$|```.*?```|<[^>]*>")
_PASSAGE = re.compile(r"(?m)(?=\S)(?:(?s:```.*?```)|.|\n(?! *$))+")
_WRAPPED = re.compile(r"\n *(?![|#<]|- )(?=\S)")
_WORDS = re.compile(r"(?<![\w.%\\-])[A-Za-zà-öø-ǜ]{2,}(?![\w(])")
_NOT_WORDS = re.compile(r"\$.*?\$|<\S*>|^\S*[./_#=]\S+$|^# (noqa|fmt:|type:).*")
# Other methods take single words as names or options, as `check` and `yours` do.
_SHOWING = re.compile(
    r"(?!check$|yours$|Lesson$)\w+|(plots|diagrams)\..*|.*\.(conclude|box|set_\w+)"
)


def in_markdown(source: str, translate: Translate) -> str:
    """A passage is a paragraph, a heading, a list or a table. How it is wrapped does not matter."""

    def passage(found: re.Match[str]) -> str:
        text = found[0] if re.search(r"\$\$|```", found[0]) else _WRAPPED.sub(" ", found[0])
        if text.startswith("1. "):
            text = re.sub(r"\n +", " ", found[0])
        new = translate(text, PROSE) if _WORDS.search(_NOT_PROSE.sub("", text)) else text
        return found[0] if new == text else new

    return _PASSAGE.sub(passage, source)


def in_python(source: str, translate: Translate) -> str:
    """Strings and comments. The code around them, and in an f-string's braces, stays as it is."""
    if (body := statements(source)) is None:
        return source
    encoded = source.encode()  # ast counts columns in bytes
    starts = [0] + [found.end() for found in re.finditer(rb"\n", encoded)]
    edits: list[tuple[int, int, str]] = []
    for node in _strings(ast.Module(body, [])):
        if new := _literal(node, translate, source):
            start = starts[node.lineno - 1] + node.col_offset
            edits.append(
                (start, starts[(node.end_lineno or 1) - 1] + (node.end_col_offset or 0), new)
            )
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type == tokenize.COMMENT and _has_words(token.string):
            start = starts[token.start[0] - 1] + len(token.line[: token.start[1]].encode())
            if not any(first <= start < last for first, last, _ in edits):
                new = "# " + translate(token.string[1:].strip(), COMMENT).replace("\n", " ")
                edits.append((start, start + len(token.string.encode()), new))
    for start, end, new in sorted(edits, reverse=True):
        encoded = encoded[:start] + new.encode() + encoded[end:]
    return encoded.decode()


def _strings(node: ast.AST) -> Iterator[ast.Constant | ast.JoinedStr]:
    if isinstance(node, ast.JoinedStr) or _is_text(node):
        yield node  # type: ignore[misc]
        return
    name = ast.unparse(node.func) if isinstance(node, ast.Call) else "print"
    shows = _SHOWING.fullmatch(name)
    for child in ast.iter_child_nodes(node):
        given = child.value if isinstance(child, ast.keyword) else child
        if shows or not _is_text(given) or re.search(r"\s", ast.literal_eval(given)):
            yield from _strings(child)


def _literal(node: ast.Constant | ast.JoinedStr, translate: Translate, source: str) -> str:
    """Its translation as Python, or nothing if it stays as it is."""
    written = ast.get_source_segment(source, node) or ""
    if isinstance(node, ast.Constant):
        text = str(node.value)
        if docstring := written.startswith('"""'):
            text = re.sub(r"\n +", "\n", text).strip()
        if not _has_words(text) or (new := translate(text, STRING)) == text:
            return ""
        if docstring:
            indented = re.sub(r"\n(?=.)", "\n" + " " * node.col_offset, new.replace("\\", r"\\"))
            return '"""' + re.sub(r'"(?="|$)', r'\\"', indented) + '"""'
        return json.dumps(new, ensure_ascii=False)

    parts = [
        part.value if isinstance(part, ast.Constant) else _braces(part) for part in node.values
    ]
    braces = {str(text): part for text, part in zip(parts, node.values) if not _is_text(part)}
    text = "".join(map(str, parts))
    new = translate(text, STRING) if _has_words(PLACEHOLDER.sub(" ", text)) else text
    changed = new != text
    for inner in (s for part in braces.values() for s in _strings(part.value)):  # type: ignore[attr-defined]
        if isinstance(inner, ast.Constant) and _has_words(old := str(inner.value)):
            inner.value = translate(old, STRING)
            changed |= inner.value != old
    pieces = re.split(f"({'|'.join(map(re.escape, braces)) or '$^'})", new)
    values = [braces.get(piece) or ast.Constant(piece) for piece in pieces if piece]
    return ast.unparse(ast.JoinedStr(values)) if changed else ""


def _braces(part: ast.expr) -> str:
    assert isinstance(part, ast.FormattedValue)
    conversion = f"!{chr(part.conversion)}" if part.conversion > 0 else ""
    form = f":{ast.unparse(part.format_spec)[2:-1]}" if part.format_spec else ""
    return f"{{{ast.unparse(part.value)}{conversion}{form}}}"


def _is_text(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _has_words(text: str) -> bool:
    return bool(_WORDS.search(_NOT_WORDS.sub(" ", text)))
