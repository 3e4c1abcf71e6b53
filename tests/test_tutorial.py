"""The tutorial shows what mapper really prints and draws. `python -m tools.tutorial` draws its pictures anew."""

from xml.etree import ElementTree

from tools.tutorial import PICTURES, missing_lines, stale_lines


def labels(picture):
    """Give a picture's words in their order. Its coordinates may differ with the version of Graphviz."""
    return "".join(ElementTree.parse(picture).getroot().itertext()).split()


def test_the_quoted_output_and_the_pictures_are_those_of_the_commands(tmp_path):
    assert stale_lines(tmp_path) == []
    for picture, drawn in PICTURES.items():
        assert labels(picture) == labels(tmp_path / drawn)


def test_a_line_that_has_changed_or_moved_is_noticed():
    output = "II 4, optimal\n15 ops\nchecked\n"
    assert missing_lines("II 4, …\n…\nchecked\n", output) == []
    assert missing_lines("II 5, …\n15\n", output) == ["II 5, …", "15"]
    assert missing_lines("checked\n15 ops\n", output) == ["15 ops"]
