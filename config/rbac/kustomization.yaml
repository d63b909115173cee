resources:
- service_account.yaml
- role.yaml
- role_binding.yaml
- leader_election_role.yaml
- cluster_role.yaml
- metrics_reader_role.yaml
- user_roles.yaml
- service_binding_role.yaml
