import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_every_file_and_class_that_the_page_names_exists():
    page, code = (ROOT / "docs/papers.md").read_text(), ROOT / "edge_tld/tracking"
    files, classes = re.findall(r"`([\w/]+\.py)`", page), re.findall(r"`([A-Z]\w+)` in `([\w/]+\.py)`", page)
    assert len(files) > 20
    assert [name for name in files if not (code / name).is_file()] == []
    assert [name for name, file in classes if f"class {name}" not in (code / file).read_text()] == []
