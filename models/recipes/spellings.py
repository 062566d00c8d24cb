"""Emoji for models that never saw any: the tokenizer spells out the ones that carry a mood."""

from tokenizers import Regex, Tokenizer, normalizers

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
    "ugh": "😒🙄😑😕🤦",
}


def spell_emoji(tokenizer: Tokenizer) -> Tokenizer:
    """Build the spellings into `tokenizer`, so that they travel with the model that knows them."""
    steps: list[normalizers.Normalizer] = [
        normalizers.Replace(Regex(f"[{emoji}]+"), f" {words} ")
        for words, emoji in SPELLINGS.items()
    ]
    # An unknown symbol would turn the whole word that it touches into the unknown token.
    steps += [normalizers.Replace(Regex(r"[\s\p{So}\p{Cf}🏻-🏿]+"), " "), normalizers.Strip()]
    if tokenizer.normalizer:
        steps.append(tokenizer.normalizer)
    tokenizer.normalizer = normalizers.Sequence(steps)
    return tokenizer
