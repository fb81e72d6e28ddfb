"""Reading the notes of a table, a result or a fitted estimator."""


def codes(holder):
    return {one.code for one in holder.notes}


def fit_codes(estimator):
    return [one.code for one in estimator.notes_]


def note(holder, code):
    """The message of the only note with this code."""
    (message,) = [one.message for one in holder.notes if one.code == code]
    return message
