"""Reading label files, within limits."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import yaml
from defusedxml import ElementTree, EntitiesForbidden

LARGEST_LABEL_FILE = 1_000_000_000
XML_ENCODING = re.compile(rb'\s*<\?xml[^>]*encoding=["\']((?!utf)[\w-]+)', re.IGNORECASE)
XML_ROOT = re.compile(r'<!--.*?-->|<(?:\w+:)?(\w+)', re.DOTALL)


def read_bytes(path: Path) -> bytes:
    if path.stat().st_size > LARGEST_LABEL_FILE:
        raise ValueError(f'over the limit of {LARGEST_LABEL_FILE // 10**9} GB for a label file')
    return path.read_bytes()


def read_text(path: Path) -> str:
    """UTF-8, 16 or 32, or what an XML file declares."""
    content = read_bytes(path)
    declared = XML_ENCODING.match(content)
    try:
        return content.decode(declared[1].decode() if declared else json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b'\n', 0, error.start) + 1
        raise ValueError(f'line {line} is not in {error.encoding}; save it as UTF-8') from None


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise ValueError(f'is not valid JSON ({error})') from None


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are neither blank nor comments, stripped, with their numbers."""
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if (line := line.strip()) and not re.match(r'#(\s|#|$)', line):
            yield number, line


def read_yaml(path: Path) -> Any:
    try:
        # The base loader keeps names such as `no` and `007` as text.
        return yaml.load(read_text(path), yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise ValueError(' '.join(str(error).split())) from error


def read_xml(path: Path) -> Element:
    """With its tags in lower case, and without their namespaces."""
    try:
        root = ElementTree.fromstring(read_text(path).lstrip())
    except EntitiesForbidden:
        raise ValueError('declares XML entities, and the limit for those is 0') from None
    for element in root.iter():
        element.tag = element.tag.rpartition('}')[2].lower()
    return root


def xml_root_tag(path: Path) -> str:
    """As `read_xml` would give it, from the start of the file alone; empty if there is none."""
    with path.open('rb') as file:
        start = file.read(8192)
    tags = XML_ROOT.findall(start.decode(json.detect_encoding(start), 'replace'))
    return next(filter(None, tags), '').lower()
