"""Detects a sentence that is unchanged except for an added or removed negation."""

import re
from collections import Counter
from dataclasses import dataclass

from rapidfuzz.distance import Indel

from validations.domain.text.words import WORD, fold_text, split_words, stem_word

# Idioms that contain a negator but negate nothing.
IDIOM = re.compile(
    r"\b(?:not (?:only|just|merely|least)|(?:or|if|why) not|no (?:doubt|matter)|not? (?:more|less|fewer|later) than"
    r"|(?:do not|don't) (?:hesitate|forget) to|without (?:a )?doubt"
    r"|non (?:seulement|plus)|ou (?:non|pas)|pas a pas|sans (?:aucun )?doute|n'importe|n'est-ce pas"
    r"|n'(?:hesit|oubli)\w+ pas (?:a|de|d))\b"
    r"|\bnon?(?=\s?[,.!:;])|\bn ?[°o] ?(?=\d)"
)
# Contracted negations and their expansions.
CONTRACTIONS = {
    "can't": "can not",
    "cannot": "can not",
    "won't": "will not",
    "n't": " not",
    "n'a pas a ": "ne doit pas ",
    "n'ont pas a ": "ne doivent pas ",
    "n'avez pas a ": "ne devez pas ",
}
CONTRACTION = re.compile("|".join(CONTRACTIONS))
CLAUSE_BREAK = re.compile(r"[,;:()]|\b(?=(?:mais|but|car|qui|si|et)\b)")
NEGATORS = {
    "en": frozenset(split_words("not no never none nor neither without nothing nobody non")),
    "fr": frozenset(
        split_words("pas jamais aucun aucune aucunement rien nul nulle nullement ni guère non sans")
    ),
}
# A sentence without any of these words has no negation.
NEGATION_PREFILTER = {"en": NEGATORS["en"] | {"t", "cannot"}, "fr": NEGATORS["fr"] | {"ne", "n"}}
# Words that vary with a negation: "des droits" and "pas de droits", "has any" and "does not have".
IGNORED_WORDS = {
    "en": frozenset(
        split_words("do does did a an any some the longer with yet still also either or and but at all")
    ),
    "fr": frozenset(split_words("de d des du un une le la l les avec encore aussi également et ou mais")),
}
# After "ne" alone, these verbs are negated: "il ne peut refuser".
VERBS_NEGATED_BY_NE = ("peu", "pou", "sau", "doi")
# "Did not say" negates "said".
IRREGULAR_LEMMAS = dict(
    zip(
        split_words(
            "has had said made took went got gave found came knew saw told paid met won left kept sold held"
        ),
        split_words(
            "have have say make take go get give find come know see tell pay meet win leave keep sell hold"
        ),
        strict=True,
    )
)
# Words that can replace a negation: "is not required" and "is optional".
NEGATIVE_SENSE = re.compile(
    r"(?:un|in|im|il|ir|dis|non)\w{4,}|lack|fail|refus|declin|den[iy]|avoid|prevent|prohibit|forbid|ban|exclu|exempt"
    r"|absen|only|until|except|hardly|barely|rare|few|free|stop|ceas|optional|instead|rather|less"
    r"|manqu|faute|defaut|evit|empech|interdi|dispens|seul|uniquement|sauf|hors|cess|ignor|depourvu|facultati|moins"
)
MAX_NEGATION_SHIFT = 3
CONTEXT_WORD_COUNT = 2  # the words on each side of a negation that must be unchanged


@dataclass(frozen=True)
class _ParsedSentence:
    words: list[str]  # without the negations
    negation_indexes: list[int]  # the indexes in `words` that a negation preceded

    @property
    def stems(self) -> list[str]:
        return [
            stem_word(re.sub(r"(?<=\w{3})(?:ed|ies|y)$", "", IRREGULAR_LEMMAS.get(word, word)))
            for word in self.words
        ]


def compute_negated_similarity(before: str, after: str, language: str) -> float | None:
    """If one of `before` and `after` negates the other, return their similarity without negations, from 0 to 1."""
    if all(NEGATION_PREFILTER[language].isdisjoint(split_words(sentence)) for sentence in (before, after)):
        return None
    old, new = _parse_sentence(before, language), _parse_sentence(after, language)
    if len(old.negation_indexes) == len(new.negation_indexes):
        return None
    negated, affirmative = (old, new) if len(old.negation_indexes) > len(new.negation_indexes) else (new, old)
    if affirmative.negation_indexes and {"nor", "ni"} & {*split_words(before), *split_words(after)}:
        return None  # "neither A nor B" is "no A and no B"
    negated_stems, affirmative_stems = negated.stems, affirmative.stems
    if any(NEGATIVE_SENSE.match(word) for word in set(affirmative.words) - set(negated.words)):
        return None
    for block in Indel.opcodes(negated_stems, affirmative_stems):
        if block.tag != "equal":
            continue
        shift = block.dest_start - block.src_start
        # A negation that only moved by a few words is the same one.
        shifted = Counter(index + shift for index in negated.negation_indexes)
        added_indexes, removed_indexes = (
            shifted - Counter(affirmative.negation_indexes),
            Counter(affirmative.negation_indexes) - shifted,
        )
        for index in (index - shift for index in added_indexes):
            start, end = (
                max(0, index - CONTEXT_WORD_COUNT),
                min(len(negated_stems), index + CONTEXT_WORD_COUNT),
            )
            is_inside = block.src_start <= start and end <= block.src_end and (index > 0 or shift == 0)
            if is_inside and not any(
                abs(index + shift - other) <= MAX_NEGATION_SHIFT for other in removed_indexes
            ):
                return Indel.normalized_similarity(negated_stems, affirmative_stems)
    return None


def _parse_sentence(sentence: str, language: str) -> _ParsedSentence:
    text = CONTRACTION.sub(lambda match: CONTRACTIONS[match[0]], IDIOM.sub(" ", fold_text(sentence)))
    parsed = _ParsedSentence([], [])
    for clause in CLAUSE_BREAK.split(text):
        words = WORD.findall(clause)
        negations = _find_french_negations(words) if language == "fr" else _find_english_negations(words)
        for index, word in enumerate(words):
            if negations.get(index):
                parsed.negation_indexes.append(len(parsed.words))
            if index not in negations and word not in IGNORED_WORDS[language]:
                parsed.words.append(word)
    return parsed


def _find_english_negations(words: list[str]) -> dict[int, bool]:
    """Map the index of each negator in `words` to whether it counts: "neither … nor" is one negation."""
    return {index: word != "nor" for index, word in enumerate(words) if word in NEGATORS["en"]}


def _find_french_negations(words: list[str]) -> dict[int, bool]:
    """Map the index of each negator in `words` to whether it counts.

    "Ne … pas" and "aucun … ne" are one negation each, and "ne … que" is none.
    """
    negations = {index: word != "ni" for index, word in enumerate(words) if word in NEGATORS["fr"]}
    for index, word in enumerate(words):
        if word not in ("ne", "n"):
            continue
        following = words[index + 1 : index + 5]
        negations[index] = False
        if any(negations.get(other) for other in range(max(0, index - 8), index + 5)):
            continue
        if "plus" in following:
            negations[index + 1 + following.index("plus")] = True
        elif "ni" in following or "personne" in words[max(0, index - 1) : index + 4]:
            negations[index] = True
        elif not {"que", "qu"} & set(words[index:]):
            # In "avant qu'il ne parte", "ne" is expletive.
            is_expletive = bool({"que", "qu"} & set(words[:index]))
            negations[index] = not is_expletive or any(
                verb.startswith(VERBS_NEGATED_BY_NE) for verb in following[:2]
            )
    return negations


def count_negations(sentence: str, language: str) -> int:
    return len(_parse_sentence(sentence, language).negation_indexes)
