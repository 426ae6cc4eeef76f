"""The skills that the sample library starts with."""


def count_vowels(text: str) -> int:
    """Count the vowels in a text."""
    return sum(letter in "aeiou" for letter in text.lower())


def reverse_string(text: str) -> str:
    """Reverse a text."""
    return text[::-1]
