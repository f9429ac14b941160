"""What the sources' licences mean for a release."""

import re
from collections.abc import Sequence

from kobench.core.builds import SourceInfo

_HUB_IDS = re.compile(r"cc-by(-nc)?(-sa|-nd)?-[234]\.[05]|cc0-1\.0|apache-2\.0|mit")
_TERMS = (
    (r"\bNC\b|non-?commercial|research (use )?only|비영리", "is non-commercial, and so is this release"),
    (r"\bND\b|no-?deriv|변경 ?금지", "forbids sharing altered copies, which cut or joined clips may be"),
    (r"\bSA\b|share-?alike", "requires that this release be shared under the same licence"),
)


def licence_warnings(sources: Sequence[SourceInfo]) -> list[str]:
    warnings = []
    for source in sources:
        if not source.licence:
            warnings.append(
                f"The licence of {source.name} is not known. Check it before sharing this release."
            )
        warnings += [
            f"The licence of {source.name} ({source.licence}) {meaning}."
            for pattern, meaning in _TERMS
            if re.search(pattern, source.licence or "", re.IGNORECASE)
        ]
    return warnings


def hub_licences(sources: Sequence[SourceInfo]) -> list[str]:
    """As the Hub's card metadata spells them."""
    names = (re.sub(r"\s+", "-", (source.licence or "").strip().lower()) for source in sources)
    return list(
        dict.fromkeys(name if _HUB_IDS.fullmatch(name) else "other" if name else "unknown" for name in names)
    )
