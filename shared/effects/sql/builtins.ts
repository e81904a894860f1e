import { CLOCK, DAY, RANDOM, TIED, type Taint } from '../holes.ts';

const words = (text: string) => text.trim().split(/\s+/);

/** Built-in functions that change nothing, and give the same for the same arguments. */
const PLAIN = new Set(
  words(`
  abs acos acosh add_months aes_decrypt agg aggregate any approx_count_distinct approx_percentile approx_top_k
  approx_top_k_accumulate approx_top_k_combine approx_top_k_estimate array array_append array_compact array_contains
  array_distinct array_except array_insert array_intersect array_join array_max array_min array_position array_prepend
  array_remove array_repeat array_size array_sort array_union arrays_overlap arrays_zip ascii asin asinh assert_true
  atan atan2 atanh avg base64 bigint bin binary bit_and bit_count bit_get bit_length bit_or bit_reverse bit_xor
  bitmap_and_agg bitmap_bit_position bitmap_bucket_number bitmap_construct_agg bitmap_count bitmap_or_agg bool_and
  bool_or boolean bround btrim cardinality cast cbrt ceil ceiling char char_length character_length charindex chr
  cloud_files_state coalesce collate collation collations concat concat_ws contains conv convert_timezone corr cos
  cosh cot count count_if count_min_sketch covar_pop covar_samp crc32 csc cube cume_dist current_catalog
  current_database current_metastore current_recipient current_schema current_timezone current_user current_version
  date date_add date_diff date_format date_from_unix_date date_part date_sub date_trunc dateadd datediff datepart day
  dayname dayofmonth dayofweek dayofyear days decimal decode degrees dense_rank double e element_at elt encode
  endswith equal_null event_log every exists exp explode explode_outer expm1 extract factorial filter find_in_set
  flatten float floor forall format_number format_string from_avro from_csv from_json from_protobuf from_unixtime
  from_utc_timestamp from_xml get get_json_object getbit greatest grouping grouping_id hash hex histogram_numeric
  hll_sketch_agg hll_sketch_estimate hll_union hll_union_agg hour hours hypot if iff ifnull ilike initcap inline
  inline_outer instr int is_account_group_member is_member is_valid_utf8 is_variant_null isnan
  isnotnull isnull json_array_length json_object_keys json_tuple kurtosis last_day lcase least left len
  length levenshtein like list_secrets ln locate log log10 log1p log2 lower lpad ltrim luhn_check make_date
  make_dt_interval make_interval make_time make_timestamp make_timestamp_ltz make_timestamp_ntz make_valid_utf8
  make_ym_interval map map_concat map_contains_key map_entries map_filter map_from_arrays map_from_entries map_keys
  map_values map_zip_with mask max md5 mean measure median min minute mod month monthname months
  months_between named_struct nanvl negative next_day ntile nullif nullifzero nvl nvl2 octet_length overlay
  parse_json parse_url percent_rank percentile percentile_approx percentile_cont percentile_disc pi pmod posexplode
  posexplode_outer position positive pow power printf quarter quote radians raise_error range rank reduce regexp
  regexp_count regexp_extract regexp_extract_all regexp_instr regexp_like regexp_replace regexp_substr regr_avgx
  regr_avgy regr_count regr_intercept regr_r2 regr_slope regr_sxx regr_sxy regr_syy repeat replace reverse right rint
  rlike rollup round row_number rpad rtrim schema_of_avro schema_of_csv schema_of_json schema_of_json_agg
  schema_of_variant schema_of_variant_agg schema_of_xml sec second secret sentences sequence session_user
  session_window sha sha1 sha2 shiftleft shiftright shiftrightunsigned sign signum sin sinh size skewness slice
  smallint some sort_array soundex space split split_part sql_keywords sqrt stack startswith std stddev stddev_pop
  stddev_samp str_to_map string struct substr substring substring_index sum tan tanh time time_diff time_trunc
  timediff timestamp timestamp_micros timestamp_millis timestamp_seconds timestampadd timestampdiff tinyint to_avro
  to_binary to_char to_csv to_date to_json to_number to_protobuf to_time to_timestamp to_timestamp_ltz
  to_timestamp_ntz to_unix_timestamp to_utc_timestamp to_varchar to_variant_object to_xml transform transform_keys
  transform_values translate trim trunc try_add try_aes_decrypt try_avg try_cast try_divide try_element_at
  try_make_interval try_make_timestamp try_make_timestamp_ltz try_make_timestamp_ntz try_mod try_multiply
  try_parse_json try_parse_url try_secret try_subtract try_sum try_to_binary try_to_date try_to_number try_to_time
  try_to_timestamp try_url_decode try_validate_utf8 try_variant_get try_zstd_decompress typeof ucase unbase64 unhex
  unix_date unix_micros unix_millis unix_seconds unix_timestamp upper url_decode url_encode user validate_utf8 var_pop
  var_samp variance variant_explode variant_explode_outer variant_get vector_search version weekday weekofyear
  width_bucket window window_time xpath xpath_boolean xpath_double xpath_float xpath_int xpath_long xpath_number
  xpath_short xpath_string xxhash64 year years zeroifnull zip_with zstd_compress zstd_decompress`),
);
/** Geospatial functions and sketches. */
const PLAIN_FAMILIES = /^(h3|st|kll|theta)_\w+$/;

const TAINTED = new Map<string, Taint>([
  ...words('current_date curdate').map((name) => [name, DAY] as const),
  ...words('current_timestamp current_time now getdate localtimestamp').map((name) => [name, CLOCK] as const),
  ...words(
    'uuid rand randn random randstr uniform shuffle monotonically_increasing_id spark_partition_id aes_encrypt',
  ).map((name) => [name, RANDOM] as const),
  // Spark says that these depend on the order of the rows, or on how files were split.
  ...words(`any_value first first_value last last_value array_agg collect_list collect_set listagg string_agg
    input_file_block_length input_file_block_start`).map((name) => [name, RANDOM] as const),
  ...words('max_by min_by mode lag lead nth_value').map((name) => [name, TIED] as const),
  // A model's answer need not be the same twice.
  ...words(`ai_analyze_sentiment ai_classify ai_extract ai_fix_grammar ai_forecast ai_gen ai_generate_text ai_mask
    ai_parse_document ai_query ai_similarity ai_summarize ai_translate`).map((name) => [name, RANDOM] as const),
]);

/** What a built-in function adds to the taint of its arguments. Undefined for any other function. */
export function taintOfBuiltin(name: string, argumentCount: number): Taint | undefined {
  if (name === 'unix_timestamp' && argumentCount === 0) return CLOCK;
  return TAINTED.get(name) ?? (PLAIN.has(name) || PLAIN_FAMILIES.test(name) ? 0 : undefined);
}

/** They take only the date from a timestamp. */
export const TAKE_THE_DAY = new Set([
  'cast date',
  ...words(`date to_date year quarter month day dayofmonth dayofweek dayofyear weekday weekofyear last_day next_day
    add_months date_sub trunc`),
]);

/** Keywords and types that a parenthesis may follow. */
export const NOT_FUNCTIONS = new Set(
  words(`ALL AND AS BETWEEN BY CASE DISTINCT DIV ELSE EXCEPT FOR FROM GROUP HAVING IN INTERSECT IS JOIN LATERAL LIMIT
    MINUS NOT NULLS NUMERIC OF ON OR OVER PIVOT QUALIFY REPEATABLE SELECT SETS STREAM TABLE TABLESAMPLE THEN UNION
    UNPIVOT USING VALUES VARCHAR WHEN WHERE WITH`),
);
