"""Counts, the NumPy bigram and the GRU, on Brown."""

import random
import time

import numpy as np
from measure import best_of

import wordbyword
from wordbyword.models.bigram import initial_weights, learned_log_probabilities
from wordbyword.models.counts import add_k, count_bigrams, kneser_ney, perplexity
from wordbyword.text.monolingual import bigrams, prepare_text
from wordbyword.training.bigram import one_thread, sgd_epoch, train_on_counts


def language_models():
    text = prepare_text(wordbyword.load_sentences("brown"))
    size, validation, test = len(text.vocabulary), bigrams(text.validation), bigrams(text.test)

    def fresh():
        return [w.astype(np.float32) for w in initial_weights(size, 100, np.random.default_rng(0))]

    weights, shuffled = fresh(), random.Random(0).sample(text.train, len(text.train))
    with one_thread():
        spent = best_of(1, lambda: sgd_epoch(*weights, shuffled, 0.01))
    table = np.exp(learned_log_probabilities(*weights))
    results = {"sgd": {"seconds": spent, "perplexity": perplexity(table, *test)}}

    pairs, to_match = bigrams(text.train), perplexity(table, *validation)
    trace, started = [], time.perf_counter()
    counts, spent = count_bigrams(*pairs, size), 0.0
    for step, weights in enumerate(train_on_counts(*fresh(), counts), 1):
        spent += time.perf_counter() - started
        table = np.exp(learned_log_probabilities(*weights))  # scoring is not timed
        trace.append((perplexity(table, *validation), perplexity(table, *test), spent, step))
        if step == 100:
            break
        started = time.perf_counter()
    for name, (_, score, seconds, step) in {
        "reached": next(point for point in trace if point[0] <= to_match),
        "stopped": min(trace),
    }.items():
        results[name] = {"seconds": seconds, "perplexity": score, "steps": step}
    for name, table in {"add_0.1": add_k(counts, 0.1), "kneser_ney": kneser_ney(counts)}.items():
        results[name] = {"perplexity": perplexity(table, *test)}
    writer = wordbyword.train_language_model(text, epochs=2, device="cpu", progress=False)
    results["gru"] = {"seconds": writer.history.seconds, "perplexity": writer.perplexity(text.test)}
    return results
