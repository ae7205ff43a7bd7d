"""Where several datasets' files are kept. Each address names a commit, so its content cannot change."""

GITHUB = "https://raw.githubusercontent.com"
FAIRGROUND = f"{GITHUB}/reliable-ai/fairground-dataset-cache/0cc2074d4caa5b98d7a24f6c8f2d880b9f49eb59/fairground_cache"
LE_QUY = f"{GITHUB}/tailequy/fairness_dataset/abb5a18b822ba56a221c5311082e192e85000b95"
