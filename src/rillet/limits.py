"""The stated limits. Those that the C core enforces too are checked against it by a test."""

MAX_FEATURES = 32_768
MAX_CLASSES = 4_096
MAX_BUDGET = 2 * 1024**3
UNBOUNDED_BRAID = 8 * 1024**2
MAX_TREES = 4_096
MAX_WINDOW = 4_096
LEAST_SLIDING_WINDOW = 8
MAX_SLIDING_WINDOW = 65_535
MAX_DEPTH = 65_535
MAX_BRANCH_LENGTH = 8
MAX_LAMBDA = 16
LEAST_FALSE_ALARM_RATE = 0.00001
MOST_FALSE_ALARM_RATE = 0.25
LEAST_COVERAGE = 0.5
MOST_COVERAGE = 0.999
MAX_UNITS = 16_384
MAX_SEGMENT_ROWS = 1_000_000

# A feature or a numeric target that is larger than this in size counts as missing.
MAX_VALUE = 2.0**110

# A signal's window is a power of two between these.
MIN_SIGNAL_WINDOW = 16
MAX_SIGNAL_WINDOW = 4_096
MAX_CHANNELS = 256
# A folder's files are listed in memory, and a model file keeps 23 bytes for each that it has read.
MAX_RECORDINGS = 1_000_000

# A nominal column names this many categories; later ones share the buckets.
NAMED_CATEGORIES = 512
CATEGORY_BUCKETS = 128

# A longer category goes to a bucket and a longer label is refused, so that names stay bounded.
MAX_NAME_BYTES = 1_024

# A checkpoint's head takes this much, and its slot is a multiple of it.
STORAGE_UNIT = 32

# What a model file holds of the user's own, as JSON.
MAX_USER_DATA_BYTES = 64 * 1024
MAX_USER_DATA_DEPTH = 32

# A longer row is refused, so that a file without line ends cannot fill the memory.
MAX_ROW_CHARACTERS = 16 * 1024**2
# The csv module's own limit, which is global and so is left as it is.
MAX_FIELD_CHARACTERS = 131_072
# A file may have columns that are not features.
MAX_COLUMNS = 2 * MAX_FEATURES

# A workbook's text is held in memory, and real ones unpack to some 5 to 20 times their size.
MAX_WORKBOOK_TEXT_BYTES = 256 * 1024**2
MAX_WORKBOOK_EXPANSION = 100

# Rows wait in memory for a late label, so a longer delay is taken for a mistake.
MAX_DELAY = 10_000_000

# Rows that wait for a label by ID, and the IDs that are known again once they no longer do.
USUAL_MOST_PENDING = REMEMBERED_IDS = 100_000

# A study's runs are all listed in memory.
MAX_STUDY_RUNS = 1_000_000

# The values that a column may have if it marks the true anomalies. Each has a histogram.
MAX_ANOMALY_LABELS = 256

# The anomaly detector raises no alarm until it has learned so many rows.
WARM_UP_ROWS = 64

# A model knows this many of the streams that it read last.
MAX_BOOKMARKS = 256

# The rows from which a file's or a table's column kinds are settled.
SAMPLE_ROWS = 1_000

# An alarm names up to so many features, each with at least this part of the largest share.
MOST_LEADING, LEADING_PART = 3, 0.25
