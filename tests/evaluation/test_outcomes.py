from mmorbit.evaluation.outcomes import confusion_matrix, outcomes
from mmorbit.evaluation.scores import evaluate


def test_the_confusion_matrix_of_a_worked_example():
    def at(x, label, **more):
        return dict(image_id=1, bbox=[x, 0, 10, 10], category_id=label, area=100, **more)

    places = [(0, 0, 0), (20, 0, 0), (40, 1, 0), (60, 1, 1)]
    truth = dict(
        images=[dict(id=1), dict(id=2)],
        categories=[dict(id=0), dict(id=1)],
        annotations=[at(x, n, id=x + 1, iscrowd=crowd) for x, n, crowd in places],
    )
    detections = [
        at(0, 1, score=0.9),  # a false alarm, since the next one names that target rightly
        at(1, 0, score=0.8),
        at(20, 1, score=0.7),  # the wrong name
        at(40, 1, score=0.2),  # below the threshold, so a miss
        at(60, 1, score=0.9),  # in a crowd
    ]
    results = outcomes(evaluate(truth, detections), threshold=0.5)
    assert confusion_matrix(results, 2).tolist() == [[1, 1, 0], [0, 0, 1], [0, 1, 0]]
    assert results[-1].score == 0.2
