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
    steps: list[normalizers.Normalizer] = [
        normalizers.Replace(Regex(f"[{emoji}]+"), f" {words} ")
        for words, emoji in SPELLINGS.items()
    ]
    # An unknown symbol would turn the whole word that it touches into the unknown token.
    steps += [normalizers.Replace(Regex(r"[\s\p{So}\p{Cf}🏻-🏿]+"), " "), normalizers.Strip()]
    steps.append(normalizers.BertNormalizer())
    # Every group reads as the same one, so that none can move a label.
    for words, plain in ((SINGULARS, "local"), (PLURALS, "locals")):
        steps.append(normalizers.Replace(Regex(rf"\b(?:{'|'.join(sorted(words))})\b"), plain))
    tokenizer.normalizer = normalizers.Sequence(steps)
    return tokenizer
