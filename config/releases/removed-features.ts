/**
 * What each version of Kubernetes no longer accepts. The gates are the differences between the versions' files
 * test/compatibility_lifecycle/reference/versioned_feature_list.yaml. tests/long/removals.test.js checks the real programs.
 */
export interface Removals {
  readonly minor: number;
  /** The control plane's programs have lost no flag in these versions. */
  readonly kubeletFlags: readonly string[];
  /** Of ClusterConfiguration's own `featureGates`. */
  readonly kubeadmGates: readonly string[];
  /** The feature gates that all the other programs share. */
  readonly gates: readonly string[];
  /** Gates that may now be set only to true, or only to false. */
  readonly lockedOn: readonly string[];
  readonly lockedOff: readonly string[];
}

const words = (text: string): string[] => text.split(/\s+/);

export const REMOVALS: readonly Removals[] = [
  {
    minor: 35,
    kubeletFlags: ["pod-infra-container-image"],
    kubeadmGates: ["WaitForAllControlPlaneComponents"],
    gates: words(`AllowServiceLBStatusOnNonLB ComponentSLIs CronJobsScheduledAnnotation LoadBalancerIPMode
      PodIndexLabel ProbeHostPodSecurityStandards SizeMemoryBackedVolumes StatefulSetAutoDeletePVC
      StrictCostEnforcementForVAP StrictCostEnforcementForWebhooks
      UserNamespacesPodSecurityStandards`),
    lockedOn: words(`AggregatedDiscoveryRemoveBetaType DisableAllocatorDualWrite DynamicResourceAllocation
      ExecProbeTimeout ImageMaximumGCAge InPlacePodVerticalScaling JobManagedBy
      PodObservedGenerationTracking PreferSameTrafficDistribution SupplementalGroupsPolicy
      SystemdWatchdog`),
    lockedOff: ["AllowOverwriteTerminationGracePeriodSeconds"],
  },
  {
    minor: 36,
    kubeletFlags: [],
    kubeadmGates: ["ControlPlaneKubeletLocalMode"],
    gates: words(`CSIMigrationPortworx HonorPVReclaimPolicy InPlacePodVerticalScalingAllocatedStatus
      InTreePluginPortworxUnregister MemoryManager ServiceTrafficDistribution
      StructuredAuthorizationConfiguration TopologyAwareHints
      WatchFromStorageWithoutResourceVersion`),
    lockedOn: words(`CSIServiceAccountTokenSecrets DeclarativeValidation DisableNodeKubeProxyVersion
      DRAAdminAccess ExternalServiceAccountTokenSigner ImageVolume KubeletFineGrainedAuthz
      KubeletPodResourcesDynamicResources KubeletPodResourcesGet KubeletPSI
      MutableCSINodeAllocatableCount NodeLogQuery ProcMountType SELinuxChangePolicy
      SELinuxMountReadWriteOncePod TopologyManagerPolicyOptions UserNamespacesSupport
      VolumeAttributesClass`),
    lockedOff: ["GitRepoVolumeDriver", "SeparateCacheWatchRPC"],
  },
  {
    minor: 37,
    kubeletFlags: words(`application-metrics-count-limit boot-id-file container-hints containerd containerd-namespace
      enable-load-reader event-storage-age-limit event-storage-event-limit
      global-housekeeping-interval log-cadvisor-usage machine-id-file
      storage-driver-buffer-duration storage-driver-db storage-driver-host storage-driver-password
      storage-driver-secure storage-driver-table storage-driver-user`),
    kubeadmGates: ["NodeLocalCRISocket", "PublicKeysECDSA"],
    gates: words(`AnonymousAuthConfigurableEndpoints AnyVolumeDataSource APIServerTracing
      AuthorizeNodeWithSelectors AuthorizeWithSelectors BtreeWatchCache ConsistentListFromCache
      GangScheduling JobBackoffLimitPerIndex JobPodReplacementPolicy JobSuccessPolicy
      LogarithmicScaleDown OrderedNamespaceDeletion PodLifecycleSleepAction
      PodLifecycleSleepActionAllowZero PreventStaticPodAPIReferences RelaxedDNSSearchValidation
      ResilientWatchCacheInitialization RetryGenerateName SchedulerQueueingHints SidecarContainers
      StreamingCollectionEncodingToJSON StreamingCollectionEncodingToProtobuf
      StructuredAuthenticationConfiguration WorkloadAwarePreemption`),
    lockedOn: words(`DisableCPUQuotaWithExclusiveCPUs DRAExtendedResource DRAPrioritizedList
      DRAResourceClaimDeviceStatus HostnameOverride HPAConfigurableTolerance
      InPlacePodVerticalScalingInitContainers NodeDeclaredFeatures PLEGOnDemandRelist
      PodReadyToStartContainersCondition RelaxedServiceNameValidation
      WatchCacheInitializationPostStartHook`),
    lockedOff: ["DeclarativeValidationTakeover"],
  },
];
