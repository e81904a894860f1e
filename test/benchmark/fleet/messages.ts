// Errors as Databricks, Spark and the clouds word them, and some that only their authors would recognise.

export const MESSAGES = {
  compute: {
    known: [
      'Cluster terminated. Reason: AWS_INSUFFICIENT_INSTANCE_CAPACITY_FAILURE (CLIENT_ERROR). We currently do not have sufficient m6i.xlarge capacity in the Availability Zone you requested.',
      'Cluster terminated. Reason: AWS_REQUEST_LIMIT_EXCEEDED (CLOUD_FAILURE). Request limit exceeded.',
      'Cluster terminated. Reason: BOOTSTRAP_TIMEOUT (SERVICE_FAULT). The instance did not finish bootstrapping.',
      'Cluster terminated. Reason: CLOUD_PROVIDER_LAUNCH_FAILURE (CLOUD_FAILURE). A cloud provider error was encountered while setting up the cluster.',
    ],
    unknown: ['Placement group pg-41 declined the reservation.', 'The fleet broker gave answer 7 for this shape.'],
  },
  spot: {
    known: [
      'Cluster terminated. Reason: AWS_INSUFFICIENT_INSTANCE_CAPACITY_FAILURE (CLIENT_ERROR). There is no Spot capacity available that matches your request.',
      'Cluster terminated. Reason: AWS_MAX_SPOT_INSTANCE_COUNT_EXCEEDED_FAILURE (CLIENT_ERROR). Max spot instance count exceeded.',
    ],
    unknown: ['The fleet broker had no offer for this shape.'],
  },
  memory: {
    known: [
      'java.lang.OutOfMemoryError: Java heap space',
      'Fatal error: The Python kernel is unresponsive. The Python process exited with exit code 137 (SIGKILL: Killed). This may have been caused by an OOM error.',
      'org.apache.spark.SparkException: Job aborted due to stage failure: Task 7 in stage 12.0 failed 4 times, most recent failure: Lost task 7.3 in stage 12.0 (TID 811) (10.0.4.17 executor 3): java.lang.OutOfMemoryError: GC overhead limit exceeded',
    ],
    unknown: ['ArenaFull: no slab was left for block 4096', 'SortAbandoned: executor 2 could not hold run 18'],
  },
  input: {
    known: [
      'AnalysisException: [PATH_NOT_FOUND] Path does not exist: dbfs:{input}. SQLSTATE: 42K03',
      "FileNotFoundError: [Errno 2] No such file or directory: '{input}'",
    ],
    unknown: ['FeedAbsent: the delivery has not been dropped yet'],
  },
  passing: {
    known: [
      'java.net.SocketException: Connection reset',
      'org.apache.spark.SparkException: Job aborted due to stage failure: ExecutorLostFailure (executor 3 exited caused by one of the running tasks) Reason: worker lost',
      'The spark driver has stopped unexpectedly and is restarting. Your notebook will be automatically reattached.',
      'ConcurrentAppendException: [DELTA_CONCURRENT_APPEND] Files were added to the root of the table by a concurrent update. Please try the operation again.',
      'com.amazonaws.services.s3.model.AmazonS3Exception: Please reduce your request rate. (Service: Amazon S3; Status Code: 503; Error Code: SlowDown)',
      'requests.exceptions.HTTPError: 502 Server Error: Bad Gateway for url: https://partner.example.com/v2/orders',
    ],
    unknown: ['VendorFeedError: the export is still being assembled', 'LeaseLapsed: shard 12 changed hands'],
  },
  bug: {
    known: [
      "NameError: name 'orders' is not defined",
      'AnalysisException: [UNRESOLVED_COLUMN.WITH_SUGGESTION] A column or function parameter with name `region` cannot be resolved. SQLSTATE: 42703',
      "ModuleNotFoundError: No module named 'pricing'",
      'AnalysisException: [TABLE_OR_VIEW_NOT_FOUND] The table or view `prod`.`raw`.`orders` cannot be found. SQLSTATE: 42P01',
      "TypeError: unsupported operand type(s) for +: 'int' and 'NoneType'",
    ],
    unknown: ['LedgerImbalance: debits and credits differ by 14.20', 'RegionMapGap: no owner for territory NW-7'],
  },
};
