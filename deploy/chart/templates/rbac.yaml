{{- with .Values.agent }}{{ if .enabled }}
{{- if or (has "*" .customGroups) (has "" .customGroups) }}{{ fail "agent.customGroups must name each group: this would grant Secrets" }}{{ end }}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
{{- $name := printf "%s-%s-agent" $.Release.Namespace $.Release.Name }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $.Release.Name }}-agent
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
rules:
  - apiGroups: [""]
    resources: [configmaps, events, limitranges, namespaces, nodes, persistentvolumeclaims, persistentvolumes, pods, replicationcontrollers, resourcequotas, serviceaccounts, services]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: {{ concat (list "admissionregistration.k8s.io" "apiextensions.k8s.io" "apiregistration.k8s.io" "apps" "autoscaling" "batch" "discovery.k8s.io" "networking.k8s.io" "policy" "rbac.authorization.k8s.io" "storage.k8s.io") .customGroups | toJson }}
    resources: ["*"]
    verbs: [list, watch]
  {{- if .allowWrites }}
  - {apiGroups: [apps], resources: [daemonsets, deployments, statefulsets], verbs: [get, patch]}
  - {apiGroups: [batch], resources: [cronjobs], verbs: [get, patch]}
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [get, patch]}
  - {apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [get, patch]}
  - {apiGroups: [""], resources: [services], verbs: [patch]}
  - {apiGroups: [""], resources: [pods], verbs: [delete]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ $name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $.Release.Name }}-agent, namespace: {{ $.Release.Namespace | quote }}}
{{- end }}{{ end }}
