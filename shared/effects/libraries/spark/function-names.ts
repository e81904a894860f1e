/** The functions of PySpark 3 and 4 whose result depends on their arguments alone. A star import needs each by name. */
export const DETERMINISTIC = `
  abs acos acosh add_months aes_decrypt aes_encrypt aggregate any_value approxCountDistinct approx_count_distinct
  approx_percentile array array_agg array_append array_compact array_contains array_distinct array_except
  array_insert array_intersect array_join array_max array_min array_position array_prepend array_remove array_repeat
  array_size array_sort array_union arrays_overlap arrays_zip asc asc_nulls_first asc_nulls_last ascii asin asinh
  assert_true atan atan2 atanh avg base64 bin bit_and bit_count bit_get bit_length bit_or bit_xor bitmap_and_agg
  bitmap_bit_position bitmap_bucket_number bitmap_construct_agg bitmap_count bitmap_or_agg bitwiseNOT bitwise_not
  bool_and bool_or bround btrim bucket cardinality cbrt ceil ceiling char char_length character_length chr coalesce
  collate collation collect_list collect_set concat concat_ws contains conv convert_timezone corr cos cosh cot count
  countDistinct count_distinct count_if count_min_sketch covar_pop covar_samp crc32 create_map csc cume_dist
  current_catalog current_database current_schema current_timezone current_user date_add date_diff date_format
  date_from_unix_date date_part date_sub date_trunc dateadd datediff datepart day dayname dayofmonth dayofweek
  dayofyear days decode degrees dense_rank desc desc_nulls_first desc_nulls_last e element_at elt encode endswith
  equal_null every exists exp explode explode_outer expm1 extract factorial filter find_in_set first first_value
  flatten floor forall format_number format_string from_csv from_json from_unixtime from_utc_timestamp from_xml get
  get_json_object getbit greatest grouping grouping_id hash hex histogram_numeric hll_sketch_agg hll_sketch_estimate
  hll_union hll_union_agg hour hours hypot ifnull ilike initcap inline inline_outer input_file_block_length
  input_file_block_start instr is_valid_utf8 is_variant_null isnan isnotnull isnull
  json_array_length json_object_keys json_tuple kll_merge_agg_bigint kll_merge_agg_double kll_merge_agg_float
  kll_sketch_agg_bigint kll_sketch_agg_double kll_sketch_agg_float kll_sketch_get_n_bigint kll_sketch_get_n_double
  kll_sketch_get_n_float kll_sketch_get_quantile_bigint kll_sketch_get_quantile_double kll_sketch_get_quantile_float
  kll_sketch_get_rank_bigint kll_sketch_get_rank_double kll_sketch_get_rank_float kll_sketch_merge_bigint
  kll_sketch_merge_double kll_sketch_merge_float kll_sketch_to_string_bigint kll_sketch_to_string_double
  kll_sketch_to_string_float kurtosis lag last last_day last_value lcase lead least left length levenshtein like
  listagg listagg_distinct ln locate log log10 log1p log2 lower lpad ltrim make_date make_dt_interval make_interval
  make_time make_timestamp make_timestamp_ltz make_timestamp_ntz make_valid_utf8 make_ym_interval map_concat
  map_contains_key map_entries map_filter map_from_arrays map_from_entries map_keys map_values map_zip_with mask max
  max_by md5 mean median min min_by minute mode month monthname months months_between named_struct nanvl negate
  negative next_day nth_value ntile nullif nullifzero nvl nvl2 octet_length overlay parse_json parse_url
  percent_rank percentile percentile_approx pi pmod posexplode posexplode_outer position positive pow power printf
  product quarter quote radians raise_error rank reduce regexp regexp_count regexp_extract regexp_extract_all
  regexp_instr regexp_like regexp_replace regexp_substr regr_avgx regr_avgy regr_count regr_intercept regr_r2
  regr_slope regr_sxx regr_sxy regr_syy repeat replace reverse right rint rlike round row_number rpad rtrim
  schema_of_csv schema_of_json schema_of_variant schema_of_variant_agg schema_of_xml sec second sentences sequence
  session_user session_window sha sha1 sha2 shiftLeft shiftRight shiftRightUnsigned shiftleft shiftright
  shiftrightunsigned sign signum sin sinh size skewness slice some sort_array soundex split split_part sqrt
  st_asbinary st_geogfromwkb st_geomfromwkb st_setsrid st_srid stack startswith std stddev stddev_pop stddev_samp
  str_to_map string_agg string_agg_distinct struct substr substring substring_index sum sumDistinct sum_distinct tan
  tanh theta_difference theta_intersection theta_intersection_agg theta_sketch_agg theta_sketch_estimate theta_union
  theta_union_agg time_diff time_trunc timestamp_add timestamp_diff timestamp_micros timestamp_millis
  timestamp_seconds toDegrees toRadians to_binary to_char to_csv to_date to_json to_number to_time to_timestamp
  to_timestamp_ltz to_timestamp_ntz to_unix_timestamp to_utc_timestamp to_varchar to_variant_object to_xml transform
  transform_keys transform_values translate trim trunc try_add try_aes_decrypt try_avg try_divide try_element_at
  try_make_interval try_make_timestamp try_make_timestamp_ltz try_make_timestamp_ntz try_mod try_multiply
  try_parse_json try_parse_url try_subtract try_sum try_to_binary try_to_date try_to_number try_to_time
  try_to_timestamp try_url_decode try_validate_utf8 try_variant_get typeof ucase unbase64 unhex unix_date
  unix_micros unix_millis unix_seconds unwrap_udt upper url_decode url_encode user validate_utf8 var_pop var_samp
  variance variant_get version weekday weekofyear width_bucket window window_time xpath xpath_boolean xpath_double
  xpath_float xpath_int xpath_long xpath_number xpath_short xpath_string xxhash64 year years zeroifnull zip_with`
  .trim()
  .split(/\s+/);
