from textbayes.datasets.arrays import strings
from textbayes.datasets.label_columns import count_labels, rename_labels
from textbayes.labels import merge_labels


def test_the_commonest_spelling_across_batches_wins(caplog):
    batches = [strings(["Spam", "spam ", None, "ham"]), strings(["spam", "ＳＰＡＭ", "ham"])]
    names = merge_labels(count_labels(batches[0]) + count_labels(batches[1]))
    assert rename_labels(batches[0], names).to_pylist() == ["spam", "spam", None, "ham"]
    assert names["ＳＰＡＭ"] == "spam"
    assert "'Spam' (1) into 'spam'" in caplog.text
