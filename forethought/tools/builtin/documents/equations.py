"""Write Word's equations as text on one line, since Mammoth leaves them out."""

from __future__ import annotations

import re
from typing import Any

from lxml import etree  # type: ignore[import-untyped]

_ATOM = re.compile(r"[0-9.]*|[^\W\d]+|.|\([^()]*\)")


def with_equations_as_text(part: bytes) -> bytes:
    """A part of a Word file, with a run such as `[equation: x^2/2]` in place of each equation."""
    root = etree.fromstring(part, etree.XMLParser(resolve_entities=False))
    word = etree.QName(root).namespace
    for tag in ("{*}oMathPara", "{*}oMath"):
        for equation in list(root.iter(tag)):
            run = etree.Element(f"{{{word}}}r")
            text = _linear(equation).strip()
            etree.SubElement(run, f"{{{word}}}t").text = text and f"[equation: {text}]"
            equation.getparent().replace(equation, run)
    return bytes(etree.tostring(root, encoding="utf-8"))


def _linear(node: Any) -> str:
    def each(name: str) -> list[str]:
        return [_linear(child) for child in node.iterfind(f"{{*}}{name}")]

    def whole(name: str) -> str:
        text = "".join(each(name))
        return text if _ATOM.fullmatch(text) else f"({text})"

    def script(mark: str, name: str) -> str:
        return mark + text if (text := whole(name)) else ""

    def setting(name: str, default: str) -> str:
        found = node.find(f"{{*}}{kind}Pr/{{*}}{name}")
        return default if found is None else next(iter(found.values()), "")

    kind = etree.QName(node).localname if isinstance(node.tag, str) else "del"
    match kind:
        case "t":
            return node.text or ""
        case "del" | "moveFrom":
            return ""
        case "f" if setting("type", "") == "noBar":
            return f"{whole('num')} over {whole('den')}"
        case "f":
            fraction = f"{whole('num')}/{whole('den')}"
            beside = (*_text_beside(node.getprevious())[-1:], *_text_beside(node.getnext())[:1])
            return f"({fraction})" if set(beside) - set(" =+-−<>≤≥≈,.") else fraction
        case "sSub" | "sSup" | "sSubSup":
            return whole("e") + script("_", "sub") + script("^", "sup")
        case "sPre":
            return f"({script('_', 'sub')}{script('^', 'sup')}){whole('e')}"
        case "limLow" | "limUpp":
            return whole("e") + script("_" if kind == "limLow" else "^", "lim")
        case "rad":
            degree, base = whole("deg"), "".join(each("e"))
            return f"({base})^(1/{degree})" if degree else f"√({base})"
        case "nary":
            return f"{setting('chr', '∫')}{script('_', 'sub')}{script('^', 'sup')} {whole('e')}"
        case "d":
            inside = setting("sepChr", "|").join(each("e"))
            return setting("begChr", "(") + inside + setting("endChr", ")")
        case "func":
            return f"{''.join(each('fName'))} {whole('e')}"
        case "acc" | "bar":
            return whole("e") + setting("chr", "\u0302" if kind == "acc" else "\u0305")
        case "m" | "mr" | "eqArr" | "oMathPara":
            return (", " if kind == "mr" else "; ").join(filter(None, map(_linear, node)))
    text = ""
    for child in node:
        # A script must not run into what follows it: x^2 y.
        follows_script = re.search(r"[_^][\w.]+$", text[-40:])
        text += " " * bool(follows_script and _text_beside(child)[:1].isalnum()) + _linear(child)
    return text


def _text_beside(node: Any) -> str:
    return "" if node is None else "".join(text.text or "" for text in node.iter("{*}t"))
