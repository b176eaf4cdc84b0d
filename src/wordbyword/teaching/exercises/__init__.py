"""The course's exercises, a file for each lesson. This is where the solutions are."""

from wordbyword.teaching.exercises import (  # noqa: F401
    attention,
    better_translators,
    counting_words,
    decoding_and_scoring,
    encoder_decoder,
    neural_bigram,
    recurrent_networks,
    sentence_pairs,
    transformer,
    your_own_corpus,
)
