from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Unpack

from mmorbit.api.arguments import Folders, Reading, source_of

if TYPE_CHECKING:
    from mmorbit.data.findings import Finding


@dataclass(frozen=True)
class CheckResult:
    """`images` counts each split's. `summary` is all that `mmorbit check --json` prints."""

    trainable: bool
    format: str
    classes: tuple[str, ...]
    images: dict[str, int]
    findings: tuple[Finding, ...]
    summary: dict[str, Any] = field(repr=False)


def check(data: Folders, **reading: Unpack[Reading]) -> CheckResult:
    """Read one labelled folder, or several, as training would. It raises if one is unreadable."""
    from mmorbit.data.index import index_folder
    from mmorbit.data.rule import choose_rule
    from mmorbit.data.summary import check_trainable, summarize

    source = source_of(data or '.', reading)
    assert source is not None
    index = index_folder(source.root, source.labels, source.negatives, source.others)
    rule = choose_rule(index, source.units, source.band)
    check_trainable(index)
    summary = summarize(index, rule)
    images = {name: split['images'] for name, split in summary['splits'].items()}
    findings = tuple(index.findings)
    return CheckResult(summary['trainable'], index.format, index.classes, images, findings, summary)
