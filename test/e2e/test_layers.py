"""The structure of src/: dependency direction, directory size, include cycles and portability."""

import re
from collections import Counter, defaultdict
from pathlib import PurePath

from harness import ROOT

MAX_MODULES_PER_DIRECTORY = 16
MAX_MODULES_PER_CYCLE = 4

# Every layer may also include base and, except base itself, arch.
ALLOWED_INCLUDES = {
    "cli": {"collector", "report", "analysis", "experiment", "tracer", "symbols"},
    "collector": {"tracer", "stub", "agent", "experiment", "symbols"},
    "report": {"analysis", "experiment", "symbols"},
    "analysis": {"experiment", "symbols"},
    "tracer": {"symbols"},
    "experiment": set(),
    "symbols": set(),
    "agent": set(),
    "stub": {"symbols"},  # only headers that need no library
    "arch": set(),
    "base": set(),
}

ARCHITECTURE_PATTERNS = {
    "register": r"(?i:\b(r[abcd]x|r[sd]i|r[bsi]p|orig_rax|[er]flags|[fg]s_base|[xyz]mm\w*)\b)"
                r"|(\.|->|%)r(8|9|1[0-5])\b|\buser_(fp)?regs_struct\b"
                r"|\b(UNW_X86\w+|REG_R[A-Z0-9]{1,2})\b",
    "opcode": r"\b(Zydis|ZYDIS_)\w+|\b(asm|__asm__)\b\s*(volatile\s*)?\(\s*\"[^\"]"
              r"|\b__builtin_ia32\w+|(?i:\b0x(cc|e8|e9|c3|050f)\b)",
    "system call number": r"\b(SYS_[a-z]|__NR_)\w+|\bAUDIT_ARCH_\w+",
}

SOURCES = {path.relative_to(ROOT / "src"): path.read_text()
           for path in (ROOT / "src").rglob("*.[chS]")}
INCLUDES = [(path, PurePath(header)) for path, text in SOURCES.items()
            for header in re.findall(r'^#include "(.+)"', text, re.M) if header != "perfdbg.h"]


def get_layer(path):
    """Return the layer of `path`. arch/ARCHITECTURE/LAYER/ is part of LAYER."""
    return path.parts[2] if path.parts[0] == "arch" and len(path.parts) > 3 else path.parts[0]


def get_module(path):
    """Return the name that a source file shares with its header."""
    return path.with_suffix("")


def find_cycles(edges):
    """Return the strongly connected components, of two or more nodes, of the graph `edges`."""
    reachable = defaultdict(set)
    for source, destination in edges:
        reachable[source].add(destination)
    for intermediate in list(reachable):
        for destinations in reachable.values():
            if intermediate in destinations:
                destinations |= reachable[intermediate]
    components = {frozenset(other for other in destinations if node in reachable.get(other, ()))
                  for node, destinations in reachable.items()}
    return [sorted(map(str, component)) for component in components if len(component) > 1]


def find_architecture_details(text):
    """Return (kind, match) for each architecture-specific token in the C source `text`."""
    code = re.sub(r"/\*.*?\*/", "", text, flags=re.S)
    return sorted({(kind, match[0]) for kind, pattern in ARCHITECTURE_PATTERNS.items()
                   for match in re.finditer(pattern, code)})


def test_includes_follow_the_layer_order():
    assert {get_layer(path) for path in SOURCES} == set(ALLOWED_INCLUDES)
    assert [str(header) for _, header in INCLUDES if header not in SOURCES] == []
    violations = []
    for path, header in INCLUDES:
        layer = get_layer(path)
        allowed_layers = {layer, "base", *ALLOWED_INCLUDES[layer]}
        if layer != "base":
            allowed_layers.add("arch")
        if get_layer(header) not in allowed_layers:
            violations.append(f"{path} includes {header}")
    assert violations == []


def test_cli_includes_only_the_collector_client():
    violations = [f"{path} includes {header}" for path, header in INCLUDES
                  if get_layer(path) == "cli" and get_layer(header) == "collector"
                  and header.parts[1] != "client"]
    assert violations == []


def test_directory_size_is_limited():
    module_counts = Counter(str(module.parent) for module in set(map(get_module, SOURCES)))
    assert {directory: count for directory, count in module_counts.items()
            if count > MAX_MODULES_PER_DIRECTORY} == {}


def test_include_cycle_size_is_limited():
    cycles = find_cycles((get_module(path), get_module(header)) for path, header in INCLUDES)
    assert [cycle for cycle in cycles if len(cycle) > MAX_MODULES_PER_CYCLE] == []


def test_no_data_source_includes_another():
    directories = {path.parent for path, text in SOURCES.items()
                   if re.search(r"^const DataSource \w+ = ", text, re.M)}
    assert {"clock", "heap", "leaks", "locks", "usage"} <= {path.name for path in directories}
    violations = [f"{path} includes {header}" for path, header in INCLUDES
                  for directory in directories if directories.intersection(path.parents)
                  and directory in header.parents and directory not in path.parents]
    assert violations == []


def test_architecture_details_are_under_arch():
    generic_sources = {path: text for path, text in SOURCES.items() if path.parts[0] != "arch"}
    assert [path for path in generic_sources if path.suffix == ".S" or "x86" in path.name] == []
    details = {str(path): find_architecture_details(text) for path, text in generic_sources.items()}
    assert {path: matches for path, matches in details.items() if matches} == {}


def test_find_cycles_reports_each_component():
    edges = ["ab", "bc", "ca", "cd", "de", "ed", "ef", "ff"]
    assert sorted(find_cycles(edges)) == [["a", "b", "c"], ["d", "e"]]


def test_find_architecture_details_ignores_comments():
    assert find_architecture_details("/* rip */ code[0] = 0xCC; registers->r10 = SYS_mmap;") == [
        ("opcode", "0xCC"), ("register", "->r10"), ("system call number", "SYS_mmap")]
