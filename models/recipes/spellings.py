"""What the referee's tokenizer rewrites: emoji, which it never saw, and words for groups."""

from tokenizers import Regex, Tokenizer, normalizers

from monitor.training.groups import PLURALS, SINGULARS

SPELLINGS = {
    "love <3": "😍🥰😘😻❤♥♡❣💕💖💗💘💙💚💛💜💝💞💓🧡🤍🤎🩷🫶",
    "happy :)": "😀😃😄😁😊☺🙂😇🤗😺😸😋😌😎",
    "haha": "😂🤣😆😹😜😝😛",
    "yay :)": "🎉🎊🥳🤩🙌👏",
    "great :)": "👍👌💯💪🏆",
    "sad :(": "😢😭😞😔☹🙁😟😥😿💔😩😫😣😖😓😪",
    "angry :(": "😡😠🤬😤👿😾🖕",
    "gross :(": "🤮🤢💩",
    "bad :(": "👎",
    "scared :(": "😨😰😱😧",
    "ugh": "😒🙄😑😕🤦🙃🤡",
    "lit": "🔥",
    "dead": "💀",
    "pray": "🙏",
    "hmm": "🤔",
}


def respell(tokenizer: Tokenizer) -> Tokenizer:
    """Build the spellings into `tokenizer`, so that they travel with the model that knows them."""
    steps = _emoji_steps()
    steps.append(normalizers.BertNormalizer())
    # Every group reads as the same one, so that none can move a label.
    for words, plain in ((SINGULARS, "local"), (PLURALS, "locals")):
        steps.append(normalizers.Replace(Regex(rf"\b(?:{'|'.join(sorted(words))})\b"), plain))
    tokenizer.normalizer = normalizers.Sequence(steps)
    return tokenizer


def spell_emoji(tokenizer: Tokenizer) -> Tokenizer:
    """The emoji alone, before its own steps. A multilingual encoder reads English in any post."""
    own = [tokenizer.normalizer] if tokenizer.normalizer else []
    tokenizer.normalizer = normalizers.Sequence([*_emoji_steps(), *own])
    return tokenizer


def _emoji_steps() -> list[normalizers.Normalizer]:
    steps: list[normalizers.Normalizer] = [
        normalizers.Replace(Regex(f"[{emoji}]+"), f" {words} ")
        for words, emoji in SPELLINGS.items()
    ]
    # An unknown symbol would turn the whole word that it touches into the unknown token.
    return [*steps, normalizers.Replace(Regex(r"[\s\p{So}\p{Cf}🏻-🏿]+"), " "), normalizers.Strip()]
