import graphlib
import re

from tests.service.running import ROOT

LAYERS = ["cli", "evaluation profiling doctor replay", "service", "links sources", "settings", "tracking"]


def test_imports_point_one_way():
    depth = {package: index for index, layer in enumerate(LAYERS) for package in layer.split()}
    upward = [
        (path.name, imported)
        for package in depth
        for path in (ROOT / "edge_tld" / package).rglob("*.py")
        for imported in re.findall(r"(?:from|import) edge_tld\.(\w+)", path.read_text())
        if depth.get(imported, len(LAYERS)) < depth[package]
    ]
    assert upward == []


def test_the_services_folders_import_each_other_in_no_circle():
    folders = ("control", "recovery", "video", "web")
    imports = {
        folder: {
            imported
            for path in (ROOT / "edge_tld/service" / folder).rglob("*.py")
            for imported in re.findall(r"from edge_tld\.service\.(\w+)", path.read_text())
            if imported in folders and imported != folder
        }
        for folder in folders
    }
    assert set(graphlib.TopologicalSorter(imports).static_order()) == set(folders)
