# A small Transformer, tuned on the validation set. peer.py adds the steps and the precision.
save_data: run/d
src_vocab: run/v.src
tgt_vocab: run/v.tgt
overwrite: true
src_words_min_frequency: 2
seed: 1
data:
  corpus_1: {path_src: train.en, path_tgt: train.zh}
training:
  model_path: run/m
  batch_type: tokens
  batch_size: 1500
  normalization: tokens
  bucket_size: 22000
  num_workers: 0
  optim: adamw
  adam_beta2: 0.98
  learning_rate: 0.003
  decay_method: cosine
  warmup_steps: 150
  max_grad_norm: 1
  label_smoothing: 0.1
  dropout: [0.0]
  attention_dropout: [0.0]
  param_init_method: xavier_uniform
model:
  architecture: transformer
  hidden_size: 128
  transformer_ff: 256
  heads: 4
  layers: 2
  share_decoder_embeddings: true
  embeddings: {word_vec_size: 128, position_encoding_type: SinusoidalInterleaved}
