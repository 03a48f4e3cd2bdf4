"""The classes and functions of other libraries that a model file may use, each by name.

Before you add one, read what it does with its attributes or arguments. If one names a path, a
method or a number of processes, it needs a guard in `_guards`. If compiled code follows one as an
index, it needs a check in `_compiled`.
"""


def _names(listing: str) -> list[str]:
    """Turn "module: First Second" into "module.First" and "module.Second"."""
    names = []
    for word in listing.split():
        if word.endswith(":"):
            module = word.removesuffix(":")
        else:
            names.append(f"{module}.{word}")
    return names


_ESTIMATORS = _names("""
sklearn.calibration: CalibratedClassifierCV
sklearn.cluster: AffinityPropagation AgglomerativeClustering Birch BisectingKMeans DBSCAN
    FeatureAgglomeration HDBSCAN KMeans MeanShift MiniBatchKMeans OPTICS SpectralBiclustering
    SpectralClustering SpectralCoclustering
sklearn.compose: ColumnTransformer TransformedTargetRegressor
sklearn.covariance: EllipticEnvelope EmpiricalCovariance GraphicalLasso GraphicalLassoCV LedoitWolf
    MinCovDet OAS ShrunkCovariance
sklearn.cross_decomposition: CCA PLSCanonical PLSRegression PLSSVD
sklearn.decomposition: DictionaryLearning FactorAnalysis FastICA IncrementalPCA KernelPCA
    LatentDirichletAllocation MiniBatchDictionaryLearning MiniBatchNMF MiniBatchSparsePCA NMF PCA
    SparseCoder SparsePCA TruncatedSVD
sklearn.discriminant_analysis: LinearDiscriminantAnalysis QuadraticDiscriminantAnalysis
sklearn.dummy: DummyClassifier DummyRegressor
sklearn.ensemble: AdaBoostClassifier AdaBoostRegressor BaggingClassifier BaggingRegressor
    ExtraTreesClassifier ExtraTreesRegressor GradientBoostingClassifier GradientBoostingRegressor
    HistGradientBoostingClassifier HistGradientBoostingRegressor IsolationForest
    RandomForestClassifier RandomForestRegressor RandomTreesEmbedding StackingClassifier
    StackingRegressor VotingClassifier VotingRegressor
sklearn.feature_extraction: DictVectorizer FeatureHasher
sklearn.feature_extraction.image: PatchExtractor
sklearn.feature_extraction.text: CountVectorizer HashingVectorizer TfidfTransformer TfidfVectorizer
sklearn.feature_selection: GenericUnivariateSelect RFE RFECV SelectFdr SelectFpr SelectFromModel
    SelectFwe SelectKBest SelectPercentile SequentialFeatureSelector VarianceThreshold
sklearn.gaussian_process: GaussianProcessClassifier GaussianProcessRegressor
sklearn.impute: KNNImputer MissingIndicator SimpleImputer
sklearn.isotonic: IsotonicRegression
sklearn.kernel_approximation: AdditiveChi2Sampler Nystroem PolynomialCountSketch RBFSampler
    SkewedChi2Sampler
sklearn.kernel_ridge: KernelRidge
sklearn.linear_model: ARDRegression BayesianRidge ElasticNet ElasticNetCV GammaRegressor
    HuberRegressor Lars LarsCV Lasso LassoCV LassoLars LassoLarsCV LassoLarsIC LinearRegression
    LogisticRegression LogisticRegressionCV MultiTaskElasticNet MultiTaskElasticNetCV MultiTaskLasso
    MultiTaskLassoCV OrthogonalMatchingPursuit OrthogonalMatchingPursuitCV
    PassiveAggressiveClassifier PassiveAggressiveRegressor Perceptron PoissonRegressor
    QuantileRegressor RANSACRegressor Ridge RidgeCV RidgeClassifier RidgeClassifierCV SGDClassifier
    SGDOneClassSVM SGDRegressor TheilSenRegressor TweedieRegressor
sklearn.manifold: ClassicalMDS Isomap LocallyLinearEmbedding MDS SpectralEmbedding TSNE
sklearn.mixture: BayesianGaussianMixture GaussianMixture
sklearn.model_selection: FixedThresholdClassifier GridSearchCV RandomizedSearchCV
    TunedThresholdClassifierCV
sklearn.multiclass: OneVsOneClassifier OneVsRestClassifier OutputCodeClassifier
sklearn.multioutput: ClassifierChain MultiOutputClassifier MultiOutputRegressor RegressorChain
sklearn.naive_bayes: BernoulliNB CategoricalNB ComplementNB GaussianNB MultinomialNB
sklearn.neighbors: KNeighborsClassifier KNeighborsRegressor KNeighborsTransformer KernelDensity
    LocalOutlierFactor NearestCentroid NearestNeighbors NeighborhoodComponentsAnalysis
    RadiusNeighborsClassifier RadiusNeighborsRegressor RadiusNeighborsTransformer
sklearn.neural_network: BernoulliRBM MLPClassifier MLPRegressor
sklearn.preprocessing: Binarizer FunctionTransformer KBinsDiscretizer KernelCenterer LabelBinarizer
    LabelEncoder MaxAbsScaler MinMaxScaler MultiLabelBinarizer Normalizer OneHotEncoder
    OrdinalEncoder PolynomialFeatures PowerTransformer QuantileTransformer RobustScaler
    SplineTransformer StandardScaler TargetEncoder
sklearn.random_projection: GaussianRandomProjection SparseRandomProjection
sklearn.semi_supervised: LabelPropagation LabelSpreading SelfTrainingClassifier
sklearn.svm: LinearSVC LinearSVR NuSVC NuSVR OneClassSVM SVC SVR
sklearn.tree: DecisionTreeClassifier DecisionTreeRegressor ExtraTreeClassifier ExtraTreeRegressor
sklearn.impute._iterative: IterativeImputer
sklearn.model_selection._search_successive_halving: HalvingGridSearchCV HalvingRandomSearchCV
""")

_WITHIN_ESTIMATORS = _names("""
sklearn._loss.link: HalfLogitLink IdentityLink Interval LogitLink LogLink MultinomialLogit
sklearn._loss.loss: AbsoluteError ExponentialLoss HalfBinomialLoss HalfGammaLoss HalfMultinomialLoss
    HalfPoissonLoss HalfSquaredError HalfTweedieLoss HalfTweedieLossIdentity HuberLoss PinballLoss
sklearn.calibration: _CalibratedClassifier _SigmoidCalibration _TemperatureScaling
sklearn.cluster._bisect_k_means: _BisectingTree
sklearn.compose: make_column_selector
sklearn.compose._column_transformer: _RemainderColsList
sklearn.ensemble._hist_gradient_boosting.binning: _BinMapper
sklearn.ensemble._hist_gradient_boosting.predictor: TreePredictor
sklearn.gaussian_process._gpc: _BinaryGaussianProcessClassifierLaplace
sklearn.gaussian_process.kernels: CompoundKernel ConstantKernel DotProduct Exponentiation
    ExpSineSquared Matern PairwiseKernel Product RationalQuadratic RBF Sum WhiteKernel
sklearn.impute._iterative: _ImputerTriplet
sklearn.linear_model._sgd_fast: EpsilonInsensitive Hinge ModifiedHuber SquaredEpsilonInsensitive
    SquaredHinge
sklearn.metrics._dist_metrics: BrayCurtisDistance64 CanberraDistance64 ChebyshevDistance64
    DiceDistance64 EuclideanDistance64 HammingDistance64 HaversineDistance64 JaccardDistance64
    MahalanobisDistance64 ManhattanDistance64 MatchingDistance64 MinkowskiDistance64
    PyFuncDistance64 RogersTanimotoDistance64 RussellRaoDistance64 SEuclideanDistance64
    SokalMichenerDistance64 SokalSneathDistance64
sklearn.metrics._scorer: _CurveScorer _MultimetricScorer _PassthroughScorer _Scorer
sklearn.model_selection._split: _CVIterableWrapper
sklearn.multiclass: _ConstantPredictor
sklearn.neighbors: BallTree KDTree
sklearn.neural_network._stochastic_optimizers: AdamOptimizer SGDOptimizer
sklearn.tree._tree: Tree
scipy.interpolate: BSpline
""")

_COMPILED_LOSSES = _names("""
sklearn._loss._loss: CyAbsoluteError CyExponentialLoss CyHalfBinomialLoss CyHalfGammaLoss
    CyHalfMultinomialLoss CyHalfPoissonLoss CyHalfSquaredError CyHalfTweedieLoss
    CyHalfTweedieLossIdentity CyHuberLoss CyPinballLoss
""")

_SPLITTERS = _names("""
sklearn.model_selection: GroupKFold GroupShuffleSplit KFold LeaveOneGroupOut LeaveOneOut
    LeavePGroupsOut LeavePOut PredefinedSplit RepeatedKFold RepeatedStratifiedKFold ShuffleSplit
    StratifiedGroupKFold StratifiedKFold StratifiedShuffleSplit TimeSeriesSplit
""")

_LAYERS = _names("""
torch.nn.modules.adaptive: AdaptiveLogSoftmaxWithLoss
torch.nn.modules.batchnorm: BatchNorm1d BatchNorm2d BatchNorm3d
torch.nn.modules.channelshuffle: ChannelShuffle
torch.nn.modules.container: ModuleDict ModuleList ParameterDict ParameterList Sequential
torch.nn.modules.conv: Conv1d Conv2d Conv3d ConvTranspose1d ConvTranspose2d ConvTranspose3d
torch.nn.modules.distance: CosineSimilarity PairwiseDistance
torch.nn.modules.dropout: AlphaDropout Dropout Dropout1d Dropout2d Dropout3d FeatureAlphaDropout
torch.nn.modules.flatten: Flatten Unflatten
torch.nn.modules.fold: Fold Unfold
torch.nn.modules.instancenorm: InstanceNorm1d InstanceNorm2d InstanceNorm3d
torch.nn.modules.linear: Bilinear Identity Linear
torch.nn.modules.normalization: CrossMapLRN2d GroupNorm LayerNorm LocalResponseNorm RMSNorm
torch.nn.modules.padding: CircularPad1d CircularPad2d CircularPad3d ConstantPad1d ConstantPad2d
    ConstantPad3d ReflectionPad1d ReflectionPad2d ReflectionPad3d ReplicationPad1d ReplicationPad2d
    ReplicationPad3d ZeroPad1d ZeroPad2d ZeroPad3d
torch.nn.modules.pixelshuffle: PixelShuffle PixelUnshuffle
torch.nn.modules.pooling: AdaptiveAvgPool1d AdaptiveAvgPool2d AdaptiveAvgPool3d AdaptiveMaxPool1d
    AdaptiveMaxPool2d AdaptiveMaxPool3d AvgPool1d AvgPool2d AvgPool3d FractionalMaxPool2d
    FractionalMaxPool3d LPPool1d LPPool2d LPPool3d MaxPool1d MaxPool2d MaxPool3d MaxUnpool1d
    MaxUnpool2d MaxUnpool3d
torch.nn.modules.rnn: GRU GRUCell LSTM LSTMCell RNN RNNCell
torch.nn.modules.sparse: Embedding EmbeddingBag
torch.nn.modules.transformer: Transformer TransformerDecoder TransformerDecoderLayer
    TransformerEncoder TransformerEncoderLayer
torch.nn.modules.upsampling: Upsample UpsamplingBilinear2d UpsamplingNearest2d
""")

_TRAINING_PARTS = _names("""
torch.nn.modules.activation: CELU ELU GELU GLU Hardshrink Hardsigmoid Hardswish Hardtanh LeakyReLU
    LogSigmoid LogSoftmax Mish MultiheadAttention PReLU RReLU ReLU ReLU6 SELU SiLU Sigmoid Softmax
    Softmax2d Softmin Softplus Softshrink Softsign Tanh Tanhshrink Threshold
torch.nn.modules.loss: BCELoss BCEWithLogitsLoss CTCLoss CosineEmbeddingLoss CrossEntropyLoss
    GaussianNLLLoss HingeEmbeddingLoss HuberLoss KLDivLoss L1Loss LinearCrossEntropyLoss MSELoss
    MarginRankingLoss MultiLabelMarginLoss MultiLabelSoftMarginLoss MultiMarginLoss NLLLoss
    NLLLoss2d PoissonNLLLoss SmoothL1Loss SoftMarginLoss TripletMarginLoss
    TripletMarginWithDistanceLoss
skorch.callbacks.logging: EpochTimer PrintLog ProgressBar
skorch.callbacks.lr_scheduler: LRScheduler
skorch.callbacks.regularization: GradientNormClipping
skorch.callbacks.scoring: BatchScoring EpochScoring PassthroughScoring
skorch.callbacks.training: EarlyStopping Freezer Initializer ParamMapper Unfreezer
skorch.dataset: ValidSplit
""")

_TRAINING_CLASSES = _names("""
torch.optim: Adafactor Muon
torch.optim.adadelta: Adadelta
torch.optim.adagrad: Adagrad
torch.optim.adam: Adam
torch.optim.adamax: Adamax
torch.optim.adamw: AdamW
torch.optim.asgd: ASGD
torch.optim.lbfgs: LBFGS
torch.optim.nadam: NAdam
torch.optim.radam: RAdam
torch.optim.rmsprop: RMSprop
torch.optim.rprop: Rprop
torch.optim.sgd: SGD
torch.optim.sparse_adam: SparseAdam
torch.optim.lr_scheduler: ConstantLR CosineAnnealingLR CosineAnnealingWarmRestarts CyclicLR
    ExponentialLR LambdaLR LinearLR MultiplicativeLR MultiStepLR OneCycleLR PolynomialLR
    ReduceLROnPlateau StepLR
torch.utils.data.dataloader: DataLoader
skorch.callbacks.lr_scheduler: WarmRestartLR
skorch.dataset: Dataset
""")

_FUNCTIONS = _names("""
sklearn.feature_selection: chi2 f_classif f_oneway f_regression mutual_info_classif
    mutual_info_regression r_regression
sklearn.metrics: accuracy_score auc average_precision_score balanced_accuracy_score brier_score_loss
    class_likelihood_ratios classification_report cohen_kappa_score confusion_matrix
    confusion_matrix_at_thresholds coverage_error d2_absolute_error_score d2_brier_score
    d2_log_loss_score d2_pinball_score d2_tweedie_score dcg_score det_curve explained_variance_score
    f1_score fbeta_score hamming_loss hinge_loss jaccard_score label_ranking_average_precision_score
    label_ranking_loss log_loss matthews_corrcoef max_error mean_absolute_error
    mean_absolute_percentage_error mean_gamma_deviance mean_pinball_loss mean_poisson_deviance
    mean_squared_error mean_squared_log_error mean_tweedie_deviance median_absolute_error
    multilabel_confusion_matrix ndcg_score precision_recall_curve precision_recall_fscore_support
    precision_score r2_score recall_score roc_auc_score roc_curve root_mean_squared_error
    root_mean_squared_log_error top_k_accuracy_score zero_one_loss
sklearn.metrics.cluster: adjusted_mutual_info_score adjusted_rand_score calinski_harabasz_score
    completeness_score consensus_score davies_bouldin_score fowlkes_mallows_score
    homogeneity_completeness_v_measure homogeneity_score mutual_info_score
    normalized_mutual_info_score pair_confusion_matrix rand_score silhouette_samples
    silhouette_score v_measure_score
sklearn.metrics.pairwise: additive_chi2_kernel chi2_kernel cosine_distances cosine_similarity
    euclidean_distances haversine_distances laplacian_kernel linear_kernel manhattan_distances
    nan_euclidean_distances paired_cosine_distances paired_distances paired_euclidean_distances
    paired_manhattan_distances pairwise_distances pairwise_distances_argmin
    pairwise_distances_argmin_min pairwise_kernels polynomial_kernel rbf_kernel sigmoid_kernel
sklearn.preprocessing: add_dummy_feature binarize label_binarize maxabs_scale minmax_scale normalize
    power_transform quantile_transform robust_scale scale
sklearn.metrics._scorer: negative_likelihood_ratio positive_likelihood_ratio
sklearn.cluster._kmeans: _kmeans_single_elkan _kmeans_single_lloyd
sklearn.utils.validation: check_array
builtins: bool dict float int list object print set str tuple
numpy: asarray bool clip float16 float32 float64 int8 int16 int32 int64 max mean median min
    nan_to_num object_ ravel squeeze std str_ sum uint8 uint16 uint32 uint64
scipy._lib.array_api_compat.numpy._aliases: asarray
skorch.utils: freeze_parameter noop to_numpy unfreeze_parameter
torch.nn.init: constant_ kaiming_normal_ kaiming_uniform_ normal_ ones_ orthogonal_ uniform_
    xavier_normal_ xavier_uniform_ zeros_
""")

# These write, load or send something, or set a parameter past the guards, so `LEFT_OUT` stands in.
CALLBACKS_WITH_EFFECTS = _names("""
skorch.callbacks.logging: MlflowLogger NeptuneLogger SacredLogger TensorBoard WandbLogger
skorch.callbacks.training: Checkpoint InputShapeSetter LoadInitState TrainEndCheckpoint
""")
LEFT_OUT = "skroar.persistence._left_out.LeftOut"

# A file may hold an object of these classes, with any attributes that the guards let through.
OBJECTS = [
    *(*_ESTIMATORS, *_WITHIN_ESTIMATORS, *_COMPILED_LOSSES, *_SPLITTERS),
    *(*_LAYERS, *_TRAINING_PARTS, LEFT_OUT),
]
# Some releases of scikit-learn give these no package.
ALIASES = {name.removeprefix("sklearn._loss."): name for name in _COMPILED_LOSSES}

# A file may hold these themselves, and NumPy's and SciPy's ufuncs, and so can have them called
# with any arguments. No estimator's class is here, since what it made would escape the guards.
CALLABLES = [*_SPLITTERS, *_TRAINING_PARTS, *_TRAINING_CLASSES, *_FUNCTIONS, LEFT_OUT]
