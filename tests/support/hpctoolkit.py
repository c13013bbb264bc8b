"""Writes the experiment.xml of an HPCToolkit database."""
from xml.sax.saxutils import quoteattr

TABLES = """<LoadModuleTable><LoadModule i="1" n="/bin/app"/><LoadModule i="2" n="/lib/libm.so"/>
</LoadModuleTable><FileTable><File i="1" n="./src/home/app.c"/><File i="2" n="./src/home/vec.h"/>
<File i="3" n="&lt;unknown file&gt; [libm.so]"/></FileTable>
<ProcedureTable><Procedure i="1" n="main"/><Procedure i="2" n="exp [libm.so]"/></ProcedureTable>"""
TIME = ("TIME (usec):Sum (I)", "TIME (usec):Sum (E)")


def scope(tag, *children, v=(), **attributes):
    """`v` has a value for each metric, or None."""
    values = "".join(f'<M n="{i}" v="{value}"/>' for i, value in enumerate(v) if value is not None)
    listed = "".join(f" {name}={quoteattr(str(value))}" for name, value in attributes.items())
    return f"<{tag}{listed}>{values}\n{''.join(children)}</{tag}>\n"


def experiment(metrics, *tree, head="", prolog=""):
    """A metric is a name, or a name and what its element holds."""
    table = ""
    for i, metric in enumerate(metrics):
        name, inner = (metric, "") if isinstance(metric, str) else metric
        kind = {"(I)": "inclusive", "(E)": "exclusive"}.get(name[-3:], "nil")
        table += f'<Metric i="{i}" n="{name}" t="{kind}">{inner}</Metric>'
    return f"""<?xml version="1.0"?>{prolog}
<HPCToolkitExperiment version="2.2"><Header n="app"/><SecCallPathProfile i="0" n="app">
<SecHeader><MetricTable>{table}</MetricTable>{head}{TABLES}</SecHeader><SecCallPathProfileData>
{''.join(tree)}</SecCallPathProfileData></SecCallPathProfile></HPCToolkitExperiment>
""".encode()


def main(*children, **more):
    return scope("PF", *children, **{"n": 1, "lm": 1, "f": 1, "l": 10, **more})


def program(values=lambda inclusive, exclusive: (inclusive, exclusive)):
    """main has a statement and a loop, in which it has inlined dot() and calls exp()."""
    dot = scope("Pr", scope("S", l=4, v=values(20, 20)), n="Vec::dot(Vec const&) const", f=2, l=3,
                a=1, v=values(20, 20))
    exp = scope("PF", scope("S", l=0, v=values(400, 400)), n=2, lm=2, f=3, v=values(400, 400))
    loop = scope("L", scope("S", l=13, v=values(3, 3)),
                 scope("Pr", dot, n="", f=1, l=14, a=1, v=values(20, None)),
                 scope("C", exp, l=15, v=values(400, None)), f=1, l="12-16", v=values(423, 3))
    return main(scope("S", l=11, v=values(5000, 5000)), loop, v=values(5423, 5023))
