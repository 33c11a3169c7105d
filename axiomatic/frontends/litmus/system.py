"""What only a test of more than an application-level machine writes, so that a refusal can name it."""

import re

from axiomatic.frontends.litmus.sections import Sections
from axiomatic.program.variants import FETCH, TAGS, TRANSLATION
from axiomatic.support.parsing import ParseError

_SIGNS = (
    (r"\b(?:PTE|TTD|PA)\s*\(|\(\s*(?:oa|valid|af|db|dbm|el0|attrs)\s*:", TRANSLATION),
    (r"(?i:\btag)\s*\(|=\s*(?!P\d)(?:[A-Za-z]\w*)?:[a-z]", TAGS),
    (r"\b[VZvz]\d+\.\d*[BHSDQbhsdq]\b", "vector registers"),
    (r"\b[Ff]ault\s*\(", "faults"),
    (r'\binstr:"', FETCH),
)


def beyond_applications(sections: Sections) -> ParseError | None:
    """The better error for an assembly test that could not be read, if there is one."""
    for pattern, feature in _SIGNS:
        for start, text in (sections.state, sections.threads, sections.ending):
            if found := re.search(pattern, text):
                return ParseError(start + found.start(), f"{feature} are not supported")
    return None
