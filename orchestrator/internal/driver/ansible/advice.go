package ansible

const vaultAdvice = "Give the vault's password with --ask-vault-pass, --vault-password-file or --vault-id."
