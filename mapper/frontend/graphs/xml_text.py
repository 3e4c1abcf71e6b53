"""Parse Morpher's XML, after mending the three ways in which it is not well-formed."""

import re
from typing import cast
from xml.etree import ElementTree
from xml.parsers import expat

from mapper.frontend.graphs.sketch import whole_number
from mapper.support import limits
from mapper.support.errors import InputError

# None of these moves a line. Inside the added root a DOCTYPE is an error, so no entity can be declared.
_DECLARATION = re.compile(r"\A\s*+<\?xml[^<>]*+>")
_CROWDED = re.compile(r"""=\s*+(?:"[^"<]*+"|'[^'<]*+')(?=\w)""")  # ALAP="0"BB="entry"
_UNFINISHED = re.compile(r"<Output\s[^<>]*+(?=<)")  # of an edge that has no type
_ROOT = "file"


class Element(ElementTree.Element):
    line = 1

    def all(self, path: str) -> list["Element"]:
        return [each for each in self.iterfind(path) if isinstance(each, Element)]

    def number(self, key: str) -> int | None:
        return whole_number(self.get(key, "").strip(), f"{key} of this <{self.tag}>", self.line)


def parse_xml(text: str) -> Element:
    """Give an element that holds the whole file, which may have several at its top."""
    parser, builder, opened = expat.ParserCreate(), ElementTree.TreeBuilder(Element), list[Element]()

    def start(tag: str, attributes: dict[str, str]) -> None:
        limits.enforce("the nesting depth", len(opened), limits.NESTING, parser.CurrentLineNumber)
        opened.append(cast(Element, builder.start(tag.rpartition(":")[2], attributes)))
        opened[-1].line = parser.CurrentLineNumber

    parser.StartElementHandler, parser.CharacterDataHandler = start, builder.data
    parser.EndElementHandler = lambda _: builder.end(opened.pop().tag)
    try:
        parser.Parse(f"<{_ROOT}>{_mended(text)}", False)
        if len(opened) > 1:
            raise InputError(f"not valid XML: this <{opened[-1].tag[:80]}> is never closed", line=opened[-1].line)
        parser.Parse(f"</{_ROOT}>", True)
    except expat.ExpatError as error:
        is_declaring = "<!DOCTYPE" in text.split("\n")[min(error.lineno - 1, text.count("\n"))]
        cause = "a graph has no DOCTYPE" if is_declaring else expat.ErrorString(error.code)
        raise InputError(f"not valid XML: {cause}", line=error.lineno) from None
    return cast(Element, builder.close())


def _mended(text: str) -> str:
    text = _DECLARATION.sub(lambda found: "\n" * found[0].count("\n"), text)
    return _UNFINISHED.sub(r"\g<0>/>", _CROWDED.sub(r"\g<0> ", text))
