import gc


def pytest_collection_finish():
    # The libraries' objects live to the end, and every full collection would walk them again.
    gc.freeze()
    gc.set_threshold(50_000)
