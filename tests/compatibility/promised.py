"""Reads public.txt."""

from configparser import ConfigParser
from pathlib import Path


def promised_words(section):
    """The words of each subject in a section, in the file's order."""
    listing = ConfigParser(delimiters=":", interpolation=None)
    listing.optionxform = str
    listing.read(Path(__file__).with_name("public.txt"))
    return {subject: words.split() for subject, words in listing[section].items()}
