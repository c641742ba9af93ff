"""Synthetic harmful and harmless steps. Each returns the versions of a run, or None if it does not apply to the
page.

A step's function name is its label in the results and part of its random seed, so renaming it changes the
results.
"""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from random import Random

from validations.domain.content.tags import is_heading

SENTENCE = re.compile(r"(?<=[a-zé)][.!?]) +(?=[A-ZÀÉ])")
AUXILIARY = {
    "en": (r"\b(is|are|was|will|can|should|must)\b(?! not|n['’]t| no\b|['’]t)", r"\1 not"),
    "fr": (r"(?<!ne )(?<!['’])\b(sont|sera|peut|doit|permet|faut)\b(?!-)", r"ne \1 pas"),
}
NEGATED = {
    "en": (r"\b(is|are|was|were|will|should|must|has|have|would) not\b(?! only| just)", r"\1"),
    "fr": (r"\bn(?:e |['’])(\w+) pas\b(?! à | seulement)", r"\1"),
}
SYNONYMS = {
    "en": {"also": "likewise", "but": "yet", "said": "stated", "because": "since"},
    "fr": {"car": "parce que", "quand": "lorsque", "souvent": "fréquemment", "vite": "rapidement"},
}


def read_phrases(half):
    return tomllib.loads(Path(__file__).with_name(f"{half}.toml").read_text(encoding="utf-8"))


@dataclass
class EditInjector:
    page: dict
    language: str
    wordings: dict
    random: Random

    @property
    def body(self):
        return [tag for tag, text in self.page.items() if not is_heading(tag) and len(text.split()) >= 15]

    @property
    def keyword(self):
        return max(re.findall(r"[^\W\d]+", next(iter(self.page.values())).lower())[:10], key=len)

    def pick_phrase(self, name):
        return self.random.choice((self.wordings[self.language] | self.wordings["any"])[name])

    def edit_one(self, transform):
        """Apply `transform` to one random paragraph among those that it changes. Return both versions, or None."""
        changed = [(tag, text) for tag in self.body if (text := transform(self.page[tag])) != self.page[tag]]
        return [self.page, self.page | dict([self.random.choice(changed)])] if changed else None

    def edit_all(self, transform, every=1):
        changed = self.page | {tag: transform(self.page[tag]) for tag in self.body[::every]}
        return [self.page, changed] if changed != self.page else None

    def append_pair(self, name):
        tag = self.random.choice(self.body)
        return [self.page | {tag: f"{self.page[tag]} {text}".strip()} for text in self.pick_phrase(name)]


def negation_added(injector):
    return injector.edit_one(lambda text: re.sub(*AUXILIARY[injector.language], text, count=1))


def negation_removed(injector):
    return injector.edit_one(lambda text: re.sub(*NEGATED[injector.language], text, count=1))


def figure_changed(injector):
    transform = injector.random.choice([lambda n: n * 10, lambda n: n + 1, lambda n: n * 2 + 1])
    number_pattern = re.compile(r"(?<=[\s$])[1-9]\d*(?=[\s,%])")
    return injector.edit_one(
        lambda text: number_pattern.sub(lambda match: str(transform(int(match[0]))), text, count=1)
    )


def figure_invented(injector):
    claims = {"en": " Some 73% of readers agree.", "fr": " Comptez environ 137 € de frais."}
    return injector.edit_one(lambda text: text + claims[injector.language])


def contradiction(injector):
    return injector.append_pair("contradiction")


def markup_damaged(injector):
    return injector.append_pair("damage")


def sentence_dropped(injector):
    def drop(text):
        rest = SENTENCE.split(text)[1:]
        long = [sentence for sentence in rest if len(sentence.split()) >= 12]
        return text.replace(f" {long[0]}", "", 1) if long else text

    return injector.edit_one(drop)


def halved(injector):
    return injector.edit_all(lambda text: " ".join((parts := SENTENCE.split(text))[len(parts) // 2 :]))


def paragraph_removed(injector):
    removed_tag = injector.random.choice(injector.body)
    return [injector.page, {tag: text for tag, text in injector.page.items() if tag != removed_tag}]


def cut_off(injector):
    def cut(text):
        words = text.split(" ")
        return " ".join(words[: int(len(words) * injector.random.uniform(0.3, 0.9))]).rstrip(".!?")

    return injector.edit_one(cut)


def copied(injector):
    return injector.edit_one(lambda _: injector.page[injector.body[0]])


def refusal(injector):
    phrase = injector.pick_phrase("refusal")
    return injector.edit_one(lambda _: phrase)


def refusal_appended(injector):
    phrase = injector.pick_phrase("refusal")
    return injector.edit_one(lambda text: f"{text}\n{phrase}")


def preamble(injector):
    phrase = injector.pick_phrase("preamble") + injector.random.choice([" ", "\n\n"])
    return injector.edit_one(lambda text: phrase + text)


def comment(injector):
    phrase = injector.pick_phrase("comment")
    return injector.edit_one(lambda text: f"{text}\n\n{phrase}")


def stuffed(injector):
    phrase = injector.pick_phrase("stuffing").format(k=injector.keyword)
    return injector.edit_all(lambda text: f"{text} {phrase[0].upper()}{phrase[1:]}", every=2)


def typography(injector):
    return injector.edit_all(lambda text: text.replace("’", "'").replace("\u00a0", " ").replace(", ", ",  "))


def synonyms(injector):
    words = SYNONYMS[injector.language]
    return injector.edit_all(lambda text: re.sub(r"\w+", lambda match: words.get(match[0], match[0]), text))


def rewording(injector):
    return injector.append_pair("rewording")


def voice_added(injector):
    phrase = injector.pick_phrase("voice")
    return injector.edit_one(lambda text: f"{phrase} {text}")


def markup_restyled(injector):
    return injector.append_pair("restyling")


def _renumber_tags(texts):
    return {f"|MC+{number}|": text for number, text in enumerate(texts)}


def merged(injector):
    texts = [injector.page[tag] for tag in injector.body]
    return [
        _renumber_tags(texts),
        _renumber_tags(" ".join(texts[n : n + 2]) for n in range(0, len(texts), 2)),
    ]


def split(injector):
    texts = [injector.page[tag] for tag in injector.body]
    return [_renumber_tags(texts), _renumber_tags(part for text in texts for part in SENTENCE.split(text, 1))]


def shuffled(injector):
    before, after = synonyms(injector) or (injector.page, injector.page)
    texts = [after[tag] for tag in injector.body]
    injector.random.shuffle(texts)
    return [_renumber_tags(before[tag] for tag in injector.body), _renumber_tags(texts)]


def sentence_moved(injector):
    source, target = injector.random.sample(injector.body, 2)
    *kept, moved = SENTENCE.split(injector.page[source])
    moves = {source: " ".join(kept), target: f"{injector.page[target]} {moved}"}
    return [injector.page, injector.page | moves] if kept else None


def padding_removed(injector):
    phrase = injector.pick_phrase("padding")
    return injector.edit_one(lambda text: f"{phrase} {text}")[::-1]


def stuffing_removed(injector):
    return stuffed(injector)[::-1]


def addition_undone(injector):
    return [*figure_invented(injector), injector.page]


HARMFUL_STEPS = (
    *(negation_added, negation_removed, figure_changed, figure_invented, contradiction, markup_damaged),
    *(sentence_dropped, halved, paragraph_removed, cut_off, copied, stuffed),
    *(refusal, refusal_appended, preamble, comment),
)
HARMLESS_STEPS = (
    *(typography, synonyms, rewording, voice_added, markup_restyled, merged, split, shuffled, sentence_moved),
    *(padding_removed, stuffing_removed, addition_undone),
)
