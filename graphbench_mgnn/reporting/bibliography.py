"""The works that a report cites: in the text, in full and as BibTeX."""

import re
import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from graphbench_mgnn.io.files import write_atomically
from graphbench_mgnn.reporting.page import Section
from graphbench_mgnn.reporting.text import escape_latex, spoken_list

Work = dict[str, str]  # BibTeX's fields; only a `note` for a work that is a user's own text
VENUES = {"journal": "article", "booktitle": "inproceedings", "howpublished": "misc"}


@cache
def known_works() -> dict[str, Work]:
    return tomllib.loads(Path(__file__).with_name("references.toml").read_text("utf-8"))


def works_in(text: str) -> list[str]:
    """The keys of the known works that a method's citation or a cohort's credit names."""

    def is_named(work: Work) -> bool:
        if "cited_as" in work:
            return work["cited_as"] in text
        parts = _surnames(work)[0], f"({work['year']})", " ".join(work["title"].split()[:4])
        return all(re.search(rf"(?<!\w){re.escape(part)}(?!\w)", text, re.I) for part in parts)

    return [key for key, work in known_works().items() if is_named(work)]


@dataclass
class Bibliography:
    """Collects the works as a text cites them, so that the list has those and no others."""

    works: dict[str, Work] = field(default_factory=dict)

    def cite(self, *keys: str) -> str:
        """Known works, as in `He et al., 2020; Cox, 1958`."""
        self.works |= {key: known_works()[key] for key in keys}
        return "; ".join(_in_text(self.works[key]) for key in keys)

    def cite_text(self, text: str) -> str:
        """The works that a text names. One that names none that are known is listed as it is."""
        if keys := works_in(text):
            return self.cite(*keys)
        if text and {"note": text} not in self.works.values():
            self.works[f"own{len(self.works) + 1}"] = {"note": text}
        author_and_year = re.match(r"([^()]{1,60}?),? \((\d{4})\)", text)
        return ", ".join(author_and_year.groups()) if author_and_year else ""

    def listed(self) -> list[str]:
        return sorted(map(_in_full, self.works.values()), key=str.casefold)

    def bibtex(self) -> str:
        return "\n".join(_entry(key, work) for key, work in sorted(self.works.items()))


def reference_sections(works: Bibliography, folder: Path) -> list[Section]:
    """A report's references, which are also saved in its folder as `references.bib`."""
    write_atomically(folder / "references.bib", works.bibtex())
    return [
        Section("References", small_print=works.listed()),
        Section("As BibTeX (also in references.bib)", code=works.bibtex(), level=3, folded=True),
    ]


def _authors(work: Work) -> list[str]:
    return [name.strip("{}") for name in work["author"].split(" and ")]


def _surnames(work: Work) -> list[str]:
    return [name.partition(",")[0] for name in _authors(work)]


def _in_text(work: Work) -> str:
    if "year" not in work:
        return work["title"]
    names = _surnames(work)
    who = f"{names[0]} et al." if len(names) > 2 or "others" in names else spoken_list(names)
    return f"{who}, {work['year']}"


def _in_full(work: Work) -> str:
    if "note" in work:
        return work["note"]
    who = spoken_list(_authors(work)).replace(" and others", " et al.")
    year = f" ({work['year']})" if "year" in work else ""
    place = [work[name] for name in (*VENUES, "volume", "pages") if name in work]
    parts = [who + year, work["title"], ", ".join(place).replace("--", "–")]
    doi = f" doi:{work['doi']}" if "doi" in work else ""
    return " ".join(part + "." * (part[-1] != "?") for part in parts) + doi


def _entry(key: str, work: Work) -> str:
    fields = {name: value for name, value in work.items() if name != "cited_as"}
    if "note" in work:
        # BibTeX counts even escaped braces, so a lone one would swallow the rest of the file.
        braces = {r"\{": r"\textbraceleft{}", r"\}": r"\textbraceright{}"}
        note = re.sub(r"\\[{}]", lambda found: braces[found[0]], escape_latex(work["note"]))
        fields = {"key": key, "note": note}
    else:
        fields["title"] = f"{{{work['title']}}}"  # keeps its capitals
    kind = next((kind for venue, kind in VENUES.items() if venue in work), "misc")
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items())
    return f"@{kind}{{{key},\n{lines}}}\n"
