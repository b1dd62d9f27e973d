"""A random query's answer depends neither on the optimiser, nor on spilling, nor on the number of threads."""

from query_oracles import against_itself


def test_settings_do_not_change_answers(start_server):
    urls = [start_server("--threads", threads).url for threads in (4, 1)]
    assert list(against_itself(urls, range(150))) == []
