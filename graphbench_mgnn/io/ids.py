"""Finding subject ids, sessions and runs in file paths."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

from graphbench_mgnn.errors import listed, refuse

TOKEN = re.compile(r"[^\W\d_]+|\d+")
PREFIXES = ("sub", "subj", "subject", "ses", "sess", "session")
WORD_START = r"(?<![^\W_])"
SUBJECT = re.compile(WORD_START + r"sub-", re.IGNORECASE)
NAMED_SUBJECT = re.compile(WORD_START + r"sub(?:-[^\W_]+|(?:j|ject)?[-_]?\d[^\W_]*)", re.I)
SUFFIX = re.compile(r"(\.(pconn|ptseries))?\.\w+(\.gz)?$", re.IGNORECASE)
SESSION = re.compile(WORD_START + r"(?:ses-([^\W_]+)|(?:ses|session|visit)[-_]?(\d+))", re.I)
RUN = re.compile(WORD_START + r"(?:run[-_]?\d+|rest_\d+|dir-[^\W_]+)(?![^\W_])", re.IGNORECASE)
ENTITY = re.compile(WORD_START + r"([a-zA-Z]+)-([^\W_]+)")
OTHER_ENTITY = re.compile(
    WORD_START + r"(?:(?:atlas|seg|task|acq|res|den|space|desc|echo)-[^\W_]+|(?<=_)Condition\d{3})"
)
LOOSE_HYPHEN = re.compile(r"(?<!\d)-|-(?!\d)")


def _plain(token: str) -> str:
    return (token.lstrip("0") or "0") if token.isdigit() else token.casefold()


@lru_cache(maxsize=2**16, typed=True)
def id_key(text: object) -> str:
    """One spelling per id: `sub-007`, `007`, `7` and `7.0` agree. Sessions work alike."""
    whole = str(text).strip()
    if re.fullmatch(r"[1-9]\d{0,2}([,'\s]\d{3})+", whole):
        whole = re.sub(r"\D", "", whole)  # a spreadsheet's thousands separators
    whole = re.sub(r"^(\d+)[.,]0+$", r"\1", whole)
    tokens = [_plain(token) for token in TOKEN.findall(whole)]
    while len(tokens) > 1 and tokens[0] in PREFIXES:
        del tokens[0]
    return _joined(tokens)


def _joined(tokens: Sequence[str]) -> str:
    """Join an id's parts. BIDS drops separators, so they count only between two numbers."""
    return tokens[0] if len(tokens) == 1 else LOOSE_HYPHEN.sub("", "-".join(tokens))


@lru_cache(maxsize=2**16, typed=True)
def person_in(subject: object) -> str:
    """The `id_key` of an id without its session, run or task: `sub-01_ses-02` gives `1`."""
    return id_key(_without_occasion(str(subject))) or id_key(subject)


def occasion_of(text: str) -> set[str]:
    """What an id or a path says of the run and the task, in one spelling."""
    return {id_key(part) for pattern in (RUN, OTHER_ENTITY) for part in pattern.findall(text)}


def _without_occasion(text: str) -> str:
    for part in (SESSION, RUN, OTHER_ENTITY):
        text = part.sub("/", text)
    return text


def mentioned_keys(path: str, subject: str) -> set[str]:
    """The `id_key` of each stretch of a path that is neither the subject's id nor a run."""
    tokens = [
        _plain(token) for token in TOKEN.findall(RUN.sub("/", path.rpartition(".")[0] or path))
    ]
    spans = {(a, b): _joined(tokens[a:b]) for a, b in combinations(range(len(tokens) + 1), 2)}
    taken = {n for (a, b), key in spans.items() if key == subject for n in range(a, b)}
    return {key for (a, b), key in spans.items() if taken.isdisjoint(range(a, b))}


def session_of(path: str) -> str | None:
    found = SESSION.findall(path)
    return "".join(found[-1]) if found else None


def run_of(path: str) -> str:
    return "_".join(dict.fromkeys(id_key(run) for run in RUN.findall(path)))


def entities(path: str) -> dict[str, str]:
    """BIDS name parts. XCP-D has called the atlas both `atlas` and `seg`."""
    found = {key.lower(): value for key, value in ENTITY.findall(path)}
    if "seg" in found:
        found.setdefault("atlas", found.pop("seg"))
    return found


def ids_in_paths(paths: Sequence[str]) -> dict[str, str]:
    """Each path's subject, where no table lists them: `sub-X`, or else what sets the path apart."""
    named = {path: found[0] for path in paths if (found := NAMED_SUBJECT.search(path))}
    if 2 * len(named) > len(paths):
        return named
    names = Counter(path.rpartition("/")[2] for path in paths)
    by_folder = 2 * sum(count for count in names.values() if count > 1) > len(paths)
    words = {}
    for path in paths:
        text = SUFFIX.sub("", path)
        for part in (SESSION, RUN):
            text = part.sub("", text)
        folder, _, name = text.rpartition("/")
        words[path] = re.findall(r"[^/_.]+", folder if by_folder and folder.strip("/") else name)
    for end in (-1, 0) if len({tuple(own) for own in words.values()}) > 1 else ():
        while all(len(own) > 1 for own in words.values()):
            shared = {own[end] for own in words.values()}
            # A number in front, as in 002_S_0729, belongs to the id even if everyone has it.
            if len(shared) > 1 or (end == 0 and shared.pop().isdigit()):
                break
            for own in words.values():
                del own[end]
    return {path: "_".join(own) or path for path, own in words.items()}


@dataclass(frozen=True)
class _Candidate:
    key: str
    slot: tuple[str, int]  # the path's shape, and the token where the id starts
    span: tuple[int, int]
    whole_word: bool


def match_files(paths: Sequence[str], ids: Iterable[object]) -> dict[str, str]:
    """For each path that names one of the ids, that id's `person_in`.

    `sub-X` in a path settles it. Otherwise a number may be an id or, say, an atlas's size: among
    paths of one shape, the id is at the position where the most different ids turn up.
    """
    keys = {person_in(one) for one in ids}
    longest = max(map(len, keys), default=0)
    candidates = {path: list(_candidates(path, keys, longest)) for path in paths}
    seen: dict[tuple[str, int], set[str]] = defaultdict(set)
    for found in candidates.values():
        for candidate in found:
            seen[candidate.slot].add(candidate.key)
    most: dict[str, int] = defaultdict(int)
    for (shape, _), there in seen.items():
        most[shape] = max(most[shape], len(there))

    matched, problems = {}, []
    for path, found in candidates.items():
        found = [one for one in found if 2 * len(seen[one.slot]) > most[one.slot[0]]]
        found = [one for one in found if not any(_inside(one, other) for other in found)]
        found = [one for one in found if one.whole_word] or found
        if len(distinct := {one.key for one in found}) == 1:
            matched[path] = found[0].key
        elif distinct:
            problems.append(
                f"{path}: could belong to subjects {listed(sorted(distinct))}. "
                "Put sub-ID in its name, or leave it out with --pattern."
            )
    refuse(problems)
    return matched


def _inside(one: _Candidate, other: _Candidate) -> bool:
    return one.span != other.span and other.span[0] <= one.span[0] and one.span[1] <= other.span[1]


def _candidates(path: str, keys: set[str], longest: int) -> Iterator[_Candidate]:
    text = _without_occasion(re.sub(r"(?i)\.1d(\.gz)?$|_\d{3}\.(netcc|grid)$", "", path))
    tokens = list(TOKEN.finditer(text))
    plain = [_plain(token[0]) for token in tokens]
    shape = re.sub(r"\d+", "#", text)
    labelled = {found.end() for found in SUBJECT.finditer(text)}
    for first, token in enumerate(tokens):
        start = token.start()
        if labelled and start not in labelled:
            continue
        length = 0
        for last in range(first, len(tokens)):
            end, length = tokens[last].end(), length + len(plain[last])
            if length > longest or "/" in text[start:end]:
                break
            if text[end : end + 1].isalnum():
                continue
            if (key := _joined(plain[first : last + 1])) in keys:
                whole_word = not text[start - 1 : start].isalnum()
                yield _Candidate(key, (shape, first), (start, end), whole_word)
