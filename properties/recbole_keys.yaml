# RecBole's keys beyond those in its own properties/ folder, which are all known.
without_defaults:
  [config_file, config_files, verbose, nproc, world_size, ip, port, group_offset, offset, local_rank, single_spec, device,
   MODEL_TYPE, MODEL_INPUT_TYPE, eval_type, valid_neg_sample_args, test_neg_sample_args, eval_neg_sample_args,
   log_root, wandb_entity, wandb_run_name, use_tensorboard]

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
  fill_nan: nothing, as gaps are always filled

# These would change the result, unless they have one of the values under `except`.
unsupported:
  enable_amp: {except: [~, false], because: training is always in 32 bits}
  enable_scaler: {except: [~, false], because: training is always in 32 bits}
  transform: {except: [~], because: it rewrites the item sequences of sequential models}
  alias_of_user_id: {except: [~, []], because: only the user column holds users here}
  alias_of_item_id: {except: [~, []], because: only the item column holds items here}
  nproc: {except: [~, 1], because: "one model trains on one device; compare and tune spread many runs"}
  world_size: {except: [~, -1, 1], because: "one model trains on one device; compare and tune spread many runs"}
