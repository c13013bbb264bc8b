"""What the fuzzers have found, each in its smallest form."""
from support import hpctoolkit
from support.product import folded, run


def test_an_event_with_cost_is_written_whatever_its_name():
    text = hpctoolkit.experiment(["dummy loads"], hpctoolkit.main(v=[5]))
    assert folded(input=run("pprof", input=text).stdout) == {"app;main": 5}
