"""The course's exercises, by lesson. This is where the solutions are, or are named."""

from wordbyword.teaching.exercises import (  # noqa: F401
    attention,
    better_translators,
    blank_page,
    counting_words,
    decoding_and_scoring,
    encoder_decoder,
    gpt,
    neural_bigram,
    pretrained,
    pytorch,
    recurrent_networks,
    scarce_data,
    sentence_pairs,
    toolkit,
    transformer,
    transformer_classes,
    translator_loops,
    your_own_corpus,
)
