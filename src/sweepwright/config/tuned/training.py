"""How a table is split, turned into a matrix, and fitted."""

from dataclasses import dataclass

from sweepwright.config.tuned import tuned


@dataclass(frozen=True)
class Folding:
    """How many folds a table gets."""

    usual: int = 5
    """With a trial count, as in scikit-learn."""
    forward: int = 4
    """Blocks of the later half of the rows, under a time split."""
    by_load: tuple[tuple[int, int], ...] = ((6_000, 8), (25_000, 6), (60_000, 5), (220_000, 4))
    """More folds give a better ensemble, so a light load gets more. See `plan_folds`."""
    terms_a_cell: int = 8
    """A text's terms cost less than cells, since each fold encodes them once for all trials."""
    sample_load: int = 15_000
    """A heavier table than those starts on a sample with this load..."""
    least_sample: int = 4000
    """...of at least these rows, since fewer rank the candidates badly."""
    most_held_rows: int = 50_000
    """Enough to tell candidates apart, and the rest is better spent on training."""
    most_held_cells: int = 1_000_000
    """With many classes, fewer, since every trial's predictions are kept."""
    rows_for_one_fold: int = 200_000
    """From here on, one held-out part is enough."""
    refit_rows: int = 4000
    """A refit validates on at least so many rows. With fewer, the fold models differ too much."""


FOLDING = tuned("folding", Folding)


@dataclass(frozen=True)
class Preprocessing:
    """The encoders and steps."""

    inner_folds: int = 5
    """For cross-fitting what is learned from the target."""
    most_signals: int = 8
    """Only the commonest classes get a target encoding, which bounds the width."""
    statistic_rows: int = 20_000
    """Rows enough for a median, a quantile or a covariance."""
    fitted_rows: int = 50_000
    """A larger table's steps are fitted on an even sample."""
    few_levels: int = 8
    """Up to this many, one-hot columns are as good as a target encoding, and cheap."""
    prior_rows: float = 8.0
    """A level's mean is drawn towards the overall mean as if by this many average rows."""
    paired_columns: int = 6
    """Pairs grow with the square of this: six columns give 45 more."""
    code_evidence: float = 5.0
    """The standard errors by which a number's effect must be jagged for it to be a code too."""
    code_jaggedness: float = 0.6
    """The least variance of those jags, over that of the whole effect. True codes have 1.5."""
    screened_columns: int = 64
    """What screening keeps, which a short budget can still fit."""
    screening_bins: int = 6
    """Enough to see a curved effect, with rows enough in each."""
    wide_columns: int = 250
    """On fewer, screening loses more than it saves."""
    skewness: float = 0.5
    """A target with a longer upper tail is worth transforming."""
    soft_limit: float = 3.0
    """In spreads. Most values pass as they are, and an outlier cannot dominate."""
    most_correlation: float = 0.95
    """A column this like an earlier one adds nothing."""
    variance_kept: float = 0.95
    """The usual choice for principal components."""
    most_ramps: int = 320
    """More would cost a network more than its hidden layers."""
    rotations: int = 12
    """Principal components beside the columns. Later ones are mostly noise."""
    target_reach: float = 0.5
    """How far past the training range, in standard deviations, an exponent may go."""


PREPROCESSING = tuned("preprocessing", Preprocessing)


@dataclass(frozen=True)
class Drift:
    """What makes a model of rows in time order hold on later rows."""

    blocks: int = 30
    """Stretches of time that each stay in one fold, so that knowing a day earns nothing..."""
    least_blocks: int = 10
    """...unless the rows have too few different times for this many."""
    periods: int = 10
    """A model sees a date only as one of so many periods, and as its cycles."""
    turns: float = 4.0
    """A cycle is used if the rows span so many of its turns..."""
    days_past_a_year: int = 35
    """...or this much more than one, which shows a year's season apart from its trend."""
    half_life: float = 0.4
    """The share of the rows' span over which a row's weight halves."""
    reach: float = 1.0
    """A trend flattens out, at the level that a straight line has after this share of the span."""


DRIFT = tuned("drift", Drift)


@dataclass(frozen=True)
class Text:
    """The terms of a text, and the columns that are made of them."""

    vocabulary_rows: int = 50_000
    """The terms are learned from a sample of this many rows..."""
    vocabulary_characters: int = 5_000_000
    """...or of this many characters, in which any useful term occurs twice."""
    most_words: int = 20_000
    """Each fold model holds a table with a row for each term, so the words are bounded..."""
    most_pairs: int = 20_000
    """...as are the pairs..."""
    most_ngrams: int = 20_000
    """...and the character n-grams."""
    most_ngram_characters: int = 4_000_000
    """N-grams cost ten times what words do, and on more text than this the words are enough."""
    ngram_weight: float = 0.5
    """Beside a word's, since a word has many n-grams that say the same."""
    embedding_weight: float = 1.0
    """A sentence embedding's length, beside that of about 1 for the terms."""
    embedding_share: float = 0.7
    """The most of a time budget that embedding may take, which leaves some to search."""
    ridges: tuple[float, ...] = (1.0, 4.0)
    """Tried on one inner fold. Few and short texts want the first, and many long ones the last."""
    topics: int = 16
    """Dense columns for a text, which trees can still search."""
    least_levels: int = 30
    """With fewer, each level has rows enough to speak for itself."""
    rare_rows: int = 20
    """A level with fewer rows can learn from those that are spelled like it..."""
    rare_share: float = 0.01
    """...which is worth its columns if such levels have this share of the rows."""
    least_evidence: float = 4.5
    """The standard deviations by which labels that are alike must have like targets."""


TEXT = tuned("text", Text)


@dataclass(frozen=True)
class Training:
    """The trainers' own constants. What a user may set is a hyperparameter instead."""

    rounds_between_checks: int = 4
    """Validating after each round would take as long as boosting."""
    travel: float = 12.0
    """The learning rate times the rounds that a booster needs, on the high side."""
    most_boosted_classes: int = 64
    """A booster grows a tree for each class in each round, and with more adds too little."""
    most_forest_classes: int = 200
    """A forest's every node counts each class, and with more its leaves are too small to tell."""
    cells_for_a_thread: int = 200_000
    """A booster takes one more idle core for each so many cells of its matrix."""
    diverged: float = 100.0
    """A loss this many times the untrained model's will not come back."""
    steps_between_averages: int = 4
    """Averaging the weights after each step would cost a pass over them."""
    steps_between_turns: int = 40
    """Finding a layer's principal axes costs as much as several steps..."""
    most_turned_inputs: int = 400
    """...and grows with the cube of its inputs, so a wider layer goes without."""
    warm_up: float = 0.05
    """The share of training in which the rate rises, so that a high one does not diverge."""
    gate_speed: float = 4.0
    """Gates learn this many times faster than weights, to mute useless columns early."""
    embedding_frequencies: int = 12
    """Cosines for each column..."""
    embedding_outputs: int = 4
    """...mixed down to this many inputs, which keeps the first layer small."""
    embedding_scale: float = 0.5
    """The mix starts at, and learns at, this share of a layer's scale."""
    most_embedded_columns: int = 100
    """On more, the embedding would cost several times the rest of the network."""
    most_leaves: int = 12_000
    """Bounds a forest's size: on more rows than this, leaves hold several."""
    most_products: int = 500
    """The time of least squares grows with the square of the columns."""


TRAINING = tuned("training", Training)
