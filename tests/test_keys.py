import shutil

from mapper.support.keys import code_digest
from tests.batch.suite import write

FILES = {"mapper/a/b.py": "x = 1", "mapper/page.html": "<p>", "arch/2x2.yaml": "rows: 2"}


def test_the_digest_follows_the_code_and_not_its_place(tmp_path):
    def of(home):
        return code_digest(tmp_path / home / "mapper", tmp_path / home / "arch")

    write(tmp_path / "here", FILES)
    shutil.copytree(tmp_path / "here", tmp_path / "there")
    write(tmp_path / "there", {"mapper/a/__pycache__/b.pyc": "compiled"})
    digests = [of("here")]
    assert digests == [of("there")]
    for name, text in FILES.items():
        write(tmp_path / "here", {name: text + " "})
        digests.append(of("here"))
    assert len(set(digests)) == len(digests)
