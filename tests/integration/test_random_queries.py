"""A random query's answer depends neither on the optimiser, nor on spilling, nor on the number of threads or nodes."""

from contextlib import closing

from query_oracles import against_itself
from stretto_process import Nodes


def test_settings_do_not_change_answers(start_server):
    urls = [start_server("--threads", threads).url for threads in (4, 1)]
    with closing(Nodes(workers=3)) as cluster:
        assert list(against_itself([*urls, cluster.url], range(150))) == []
