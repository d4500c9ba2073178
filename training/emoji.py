"""What emotive emoji mean, in words that the teacher knows. It reads few emoji, and Unicode's names mislead."""

_MEANINGS = {
    "I am furious!": "🤬😡😠😤👿💢",
    "Disgusting!": "🤮🤢",
    "This is crap!": "💩🗑",
    "Screw you!": "🖕",
    "Very bad!": "👎",
    "What a joke, idiots.": "🤡",
    "Ugh, so annoying.": "🙄😒🤦😑",
    "So sad.": "😢😞😔😟☹🙁😥😿💔🥲",
    "Ugh, awful.": "😩😫😖😣😓",
    "I'm crying.": "😭",
    "Scary.": "😱😨😰",
    "Confused and unsure.": "😕🤨😬🫤",
    "Boring.": "🥱",
    "I love it!": "😍🥰❤♥💕💖💗💙💚💛💜🧡🤍💞💓😻😘🫶",
    "So happy!": "😀😃😄😁😊☺🙂🤗😇",
    "Amazing!": "🤩🥳🎉🎊🙌💯🏆",
    "Well done, great!": "👍👏👌💪",
    "Cool!": "😎",
    "Delicious!": "😋🤤",
    "haha": "😂🤣😆😹",
    "hmm": "🤔",
}
GLOSSES = {emoji: meaning for meaning, group in _MEANINGS.items() for emoji in group}
