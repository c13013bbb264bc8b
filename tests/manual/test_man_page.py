"""perfconv(1), as mandoc reads it."""
import re
import subprocess

from support.help import commands, examples_of, options_of
from support.product import BUILD
from support.programs import need

PAGE = BUILD / "perfconv.1"


def test_it_is_sound():
    done = subprocess.run([need("mandoc"), "-Tlint", "-Wwarning", PAGE], capture_output=True)
    assert done.returncode == 0 and not done.stdout + done.stderr


def test_it_has_every_option_and_example_as_they_are_typed():
    text = subprocess.check_output([need("mandoc"), "-Tutf8", "-Owidth=200", PAGE], text=True)
    text = re.sub(".\b", "", text)
    listed = text.split("\nOPTIONS\n")[1].split("\nEXIT STATUS\n")[0]
    assert (set(re.findall(r"^ {7}(?:-\w, )?(--[\w-]+)", listed, re.M))
            == set().union(*map(options_of, commands())))
    for command in commands():
        assert all(example in text for example in examples_of(command))
    assert re.search(r"--sort COST\s+sort rows by self cost \(default\), or .* \[for stats\]", text)
    assert re.search(r"-o, --output FILE\s.*\[not for batch\]", text)
