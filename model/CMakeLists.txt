cucov_folder(cucov_model . cucov_common)
