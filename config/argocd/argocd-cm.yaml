# A merge patch for Argo CD's ConfigMap, which teaches it the health of a Memcached.
data:
  resource.customizations.health.cache.example.com_Memcached: |
    local status = obj.status or {}
    if status.observedGeneration == obj.metadata.generation then
      local conditions = {}
      for _, condition in ipairs(status.conditions or {}) do
        conditions[condition.type] = condition
      end
      local ready, degraded = conditions.Ready, conditions.Degraded
      if degraded and degraded.status == "True" then
        return {status = "Degraded", message = degraded.message}
      elseif ready and ready.status == "True" then
        return {status = "Healthy", message = ready.message}
      elseif ready then
        return {status = ready.reason == "Paused" and "Suspended" or "Progressing", message = ready.message}
      end
    end
    return {status = "Progressing", message = "Waiting for the operator"}
