# An image is all of a container that can be edited once its pod exists. The API server itself
# guards those of Required policies, so that no update of a pod ever waits for Pillion.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: pillion
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: ['']
        apiVersions: [v1]
        # An update of the status can rewrite annotations too.
        resources: [pods, pods/status]
        operations: [UPDATE]
  matchConditions:
    - name: has-locked-containers
      expression: oldObject.metadata.?annotations[?'pillion.dev/locked'].hasValue()
  variables:
    - name: locked
      expression: oldObject.metadata.annotations['pillion.dev/locked']
    - name: edited
      expression: >-
        oldObject.spec.?initContainers.orValue([]).filter(old,
          old.name in variables.locked.split(',') &&
          !object.spec.?initContainers.orValue([]).exists(now,
            now.name == old.name && now.?image == old.?image))
  validations:
    - expression: object.metadata.?annotations[?'pillion.dev/locked'] == optional.of(variables.locked)
      reason: Forbidden
      message: 'pillion: the annotation pillion.dev/locked cannot be changed or removed'
    - expression: size(variables.edited) == 0
      reason: Forbidden
      messageExpression: >-
        'pillion: the image of ' + variables.edited[0].name +
        ' is set by a Required policy; change the policy, then replace the pod'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: pillion
spec:
  policyName: pillion
  validationActions: [Deny]
  matchResources:
    namespaceSelector:
      matchExpressions:
        - { key: pillion.dev/bypass, operator: DoesNotExist }
