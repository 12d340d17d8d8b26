# RecBole's keys beyond those in its own properties/ folder, which are all known.
without_defaults:
  [config_file, config_files, verbose, nproc, world_size, ip, port, group_offset, offset, local_rank, single_spec, device,
   MODEL_TYPE, MODEL_INPUT_TYPE, eval_type, valid_neg_sample_args, test_neg_sample_args, eval_neg_sample_args]

# Settings of single models that are in none of the installed RecBole's YAML files.
of_models:
  [# Read without a default.
   norm, feature_num, cin, has_residual, contrast, sim, use_filter, eta, token_num_threshold, xgb_early_stopping_rounds,
   MASK_ITEM_SEQ, MASK_INDEX, POS_ITEMS, NEG_ITEMS, INVERSE_ITEM_SEQ, CROP_ITEM_SEQ, CROP_ITEM_SEQ_LEN, REORDER_ITEM_SEQ,
   # Earlier releases.
   lgb_model, lgb_silent, lgb_verbose_eval, lgb_learning_rates, SOURCE_ID_FIELD, TARGET_ID_FIELD,
   # RecBole 1.2.1.
   q, n_facet, n_facet_all, n_facet_window, n_facet_hidden, n_facet_MLP, n_facet_context, n_facet_reranker, n_facet_emb,
   use_out_emb, use_proj_bias, weight_mode, context_norm, post_remove_context, reranker_merging_mode,
   partition_merging_mode, reranker_CAN_NUM,
   # RecBole-Debias.
   INTERVENE_MASK, pscore_method]

# Earlier releases read these. Each is listed with what took its place.
retired:
  neg_sampling: train_neg_sample_args
  training_neg_sample_num: train_neg_sample_args
  training_neg_sample_distribution: train_neg_sample_args
  eval_setting: eval_args
  group_by_user: eval_args
  split_ratio: eval_args
  leave_one_num: eval_args
  real_time_process: eval_args
  min_user_inter_num: user_inter_num_interval
  max_user_inter_num: user_inter_num_interval
  min_item_inter_num: item_inter_num_interval
  max_item_inter_num: item_inter_num_interval
  lowest_val: val_interval
  highest_val: val_interval
  equal_val: val_interval
  not_equal_val: val_interval
  drop_filter_field: unused_col
  drop_preload_weight: unused_col
  fields_in_same_space: alias_of_item_id
  fill_nan: always done
  draw_loss_pic: tensorboard_dir
  drop_out: dropout_prob
retired_inside:
  eval_args: []
  train_neg_sample_args: [uniform, popularity, strategy, by]

# These change nothing for any of RecBole's general models, but whoever sets one expects something of it.
passed_over:
  log_wandb: nothing is sent to Weights & Biases; tensorboard_dir keeps training curves
  discretization: this project's models put numeric features into buckets by their own rule
  seq_len: this project's models read a token_seq feature whole
  preload_weight: no vectors are read from files

# These would change the result, unless they have one of the values under `except`.
# One with `beside` concerns only a model that has those settings.
unsupported:
  enable_amp: {except: [~, false], because: training is always in 32 bits}
  enable_scaler: {except: [~, false], because: training is always in 32 bits}
  transform: {except: [~], because: it rewrites the item sequences of sequential models}
  alias_of_user_id: {except: [~, []], because: only the user column holds users here}
  alias_of_item_id: {except: [~, []], because: only the item column holds items here}
  knn_method: {except: [~, item], beside: [shrink], because: "ItemKNN compares users only from RecBole 1.2.1 on"}
  nproc: {except: [~, 1], because: "one model trains on one device; compare and tune spread many runs"}
  world_size: {except: [~, -1, 1], because: "one model trains on one device; compare and tune spread many runs"}
